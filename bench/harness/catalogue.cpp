#include "harness/catalogue.hpp"

namespace redlock::bench {

std::vector<Workload> catalogue() {
  using namespace std::chrono_literals;
  const Contender floor{"floor", "floor"};
  const Contender ours{"ours", "ours"};
  const Contender synced{"ours-fsync", "ours", "", Servers::synced_redis};
  const Contender parked{"ours", "ours", "held"};
  const Contender mutex{"mutex", "mutex", "", Servers::none};
  const Contender rslock{"rslock", "rslock"};
  const Contender pottery{"pottery", "pottery"};
  const Contender plus_plus{"redis-plus-plus", "redis_plus_plus"};
  const Contender zookeeper{"zookeeper", "zookeeper", "", Servers::given};
  const Contender etcd{"etcd", "etcd", "", Servers::given};
  const Contender postgres{"postgres", "postgres", "", Servers::given};

  return {
      {.name = "single", .contenders = {floor, ours, synced, rslock, pottery, plus_plus, zookeeper, etcd, postgres}},
      {.name = "dead", .trouble = Trouble::two_dead, .contenders = {ours}},
      {.name = "frozen", .trouble = Trouble::two_frozen, .contenders = {ours}},
      {.name = "delay",
       .trouble = Trouble::delay,
       .contenders = {floor, ours, {"ours-fenced", "ours", "fenced"}, {"ours-waiting", "ours", "waiting"}}},
      {.name = "async",
       .callers = 1024,
       .contenders = {{"floor-bare", "floor", "bare"},
                      floor,
                      {"ours", "ours", "async"},
                      {"ours-metrics", "ours", "async,metrics"},
                      {"ours-fenced", "ours", "async,fenced"},
                      {"ours-waiting", "ours", "async,waiting"},
                      {"rslock", "rslock", "async"}}},
      {.name = "threads",
       .callers = 64,
       .contenders = {floor, ours, synced, rslock, pottery, plus_plus, zookeeper, etcd, postgres}},
      {.name = "hot",
       .processes = 4,
       .callers = 16,
       .hold = 1ms,
       .contenders = {mutex,
                      ours,
                      synced,
                      rslock,
                      {"rslock-eager", "rslock", "eager"},
                      pottery,
                      plus_plus,
                      {"redis-plus-plus-eager", "redis_plus_plus", "eager"},
                      zookeeper,
                      etcd,
                      postgres}},
      {.name = "crowd", .processes = 4, .callers = 160, .hold = 1ms, .contenders = {mutex, ours}},
      {.name = "idle", .callers = 0, .parked = true, .contenders = {parked}},
      {.name = "held10k", .callers = 10'000, .parked = true, .contenders = {parked}},
      {.name = "held100k", .callers = 100'000, .parked = true, .contenders = {parked}},
  };
}

}  // namespace redlock::bench
