#include "harness/catalogue.hpp"

#include <string_view>
#include <utility>

namespace redlock::bench {
namespace {

// The first release runs right after each setting of ours, so that the machine's noise hits both alike.
std::vector<Workload> with_first_release(std::vector<Workload> workloads) {
  constexpr std::string_view ours = "ours";
  for (Workload& workload : workloads) {
    for (Contender& contender : std::exchange(workload.contenders, {})) {
      workload.contenders.push_back(contender);
      if (workload.has_first_release && contender.adapter.starts_with(ours) &&
          !contender.variant.ends_with("watched") && !contender.variant.ends_with("guarded")) {
        contender.name.replace(0, ours.size(), "first");
        contender.adapter.replace(0, ours.size(), "first");
        workload.contenders.push_back(contender);
      }
    }
  }
  return workloads;
}

}  // namespace

std::vector<Workload> catalogue() {
  using namespace std::chrono_literals;
  const Contender floor{"floor", "floor"};
  const Contender classic_floor{"floor-classic", "floor", "classic"};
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
  std::vector<Contender> kinds;
  for (const char* const kind : {"classic", "plain", "fenced", "waiting", "shared", "permit"}) {
    kinds.push_back({kind, "", kind});
  }

  return with_first_release({
      {.name = "single",
       .contenders = {classic_floor,
                      {"ours-classic", "ours", "classic"},
                      floor,
                      ours,
                      {"ours-watched", "ours", "watched"},
                      {"ours-guarded", "ours", "guarded"},
                      synced,
                      rslock,
                      pottery,
                      plus_plus,
                      zookeeper,
                      etcd,
                      postgres}},
      {.name = "dead", .trouble = Trouble::two_dead, .contenders = {ours}},
      {.name = "frozen", .trouble = Trouble::two_frozen, .contenders = {ours}},
      {.name = "delay",
       .trouble = Trouble::delay,
       .contenders = {floor,
                      ours,
                      {"floor-fenced", "floor", "fenced"},
                      {"ours-fenced", "ours", "fenced"},
                      {"floor-waiting", "floor", "waiting"},
                      {"ours-waiting", "ours", "waiting"}}},
      {.name = "async",
       .callers = 1024,
       .contenders = {{"floor-bare", "floor", "bare"},
                      classic_floor,
                      {"ours-classic", "ours", "async,classic"},
                      floor,
                      {"ours", "ours", "async"},
                      {"ours-watched", "ours", "async,watched"},
                      {"ours-guarded", "ours", "async,guarded"},
                      {"ours-metrics", "ours", "async,metrics"},
                      {"floor-fenced", "floor", "fenced"},
                      {"ours-fenced", "ours", "async,fenced"},
                      {"floor-waiting", "floor", "waiting"},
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
      {.name = "local", .callers = 16, .hold = 1ms, .contenders = {ours}},
      {.name = "crowd", .processes = 4, .callers = 160, .hold = 1ms, .contenders = {mutex, ours}},
      {.name = "allocations",
       .callers = 1024,
       .counts_allocations = true,
       .contenders = {{"ours", "ours_counted", "async"}}},
      {.name = "idle", .activity = Activity::holding, .callers = 0, .contenders = {parked}},
      {.name = "held100k", .activity = Activity::holding, .nodes = 3, .callers = 100'000, .contenders = {parked}},
      {.name = "held1m",
       .activity = Activity::holding,
       .nodes = 3,
       .callers = 1'000'000,
       .has_first_release = false,
       .contenders = {parked}},
      {.name = "alone", .activity = Activity::node_cost, .contenders = kinds},
      {.name = "batched", .activity = Activity::node_cost, .callers = 128, .contenders = kinds},
  });
}

}  // namespace redlock::bench
