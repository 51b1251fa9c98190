#include "harness/catalogue.hpp"

#include <utility>

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

Workload hand_over(std::string name, int rounds, int processes) {
  return {.name = std::move(name),
          .rounds = rounds,
          .processes = processes,
          .callers = processes,
          .hold = 1ms,
          .delay = 10ms,
          .contenders = {{"ours", "ours"}, {"ours-fenced", "ours", "fenced"}}};
}

Workload tail(std::string name, double load, bool has_fault, std::vector<Contender> contenders) {
  return {.name = std::move(name),
          .activity = Activity::open_loop,
          .callers = 64,
          .load = load,
          .has_fault = has_fault,
          .contenders = std::move(contenders)};
}

}  // namespace

// The two sides of a target are neighbours, so that their slices are close in time.
std::vector<Workload> catalogue() {
  const Contender floor{"floor", "floor"};
  const Contender ours{"ours", "ours"};
  const Contender first{"first", "first"};
  const Contender synced{"ours-fsync", "ours", "", Servers::synced_redis};
  const Contender parked{"ours", "ours", "held"};
  const Contender rslock{"rslock", "rslock"};
  const Contender pottery{"pottery", "pottery"};
  const Contender plus_plus{"redis-plus-plus", "redis_plus_plus"};
  const Contender zookeeper{"zookeeper", "zookeeper", "", Servers::given};
  const Contender etcd{"etcd", "etcd", "", Servers::given};
  const Contender postgres{"postgres", "postgres", "", Servers::given};
  const std::vector replicated{ours, rslock, plus_plus, pottery, zookeeper, etcd};
  const std::vector all{ours, rslock, plus_plus, pottery, zookeeper, etcd, postgres};
  std::vector<Contender> kinds;
  for (const char* const kind : {"classic", "plain", "fenced", "waiting", "shared", "permit"}) {
    kinds.push_back({kind, "", kind});
  }

  return {
      {.name = "async",
       .rounds = 40,
       .callers = 1024,
       .contenders = {{"first", "first", "async"},
                      {"ours", "ours", "async"},
                      floor,
                      {"first-fenced", "first", "async,fenced"},
                      {"ours-fenced", "ours", "async,fenced"},
                      {"floor-fenced", "floor", "fenced"},
                      {"ours-classic", "ours", "async,classic"},
                      {"floor-classic", "floor", "classic"},
                      {"rslock", "rslock", "async"}}},
      hand_over("handover4", 12, 4),
      hand_over("handover24", 6, 24),
      {.name = "alone", .activity = Activity::node_cost, .rounds = 6, .contenders = kinds},
      {.name = "batched", .activity = Activity::node_cost, .rounds = 12, .callers = 128, .contenders = kinds},
      {.name = "idle", .activity = Activity::holding, .callers = 0, .contenders = {parked}},
      {.name = "held", .activity = Activity::holding, .nodes = 3, .callers = 1'000'000, .contenders = {parked}},
      {.name = "single",
       .rounds = 50,
       .contenders = {floor,
                      first,
                      ours,
                      rslock,
                      plus_plus,
                      {"ours-classic", "ours", "classic"},
                      synced,
                      pottery,
                      zookeeper,
                      etcd,
                      postgres}},
      {.name = "threads",
       .rounds = 8,
       .callers = 64,
       .contenders = {floor, first, ours, synced, rslock, plus_plus, pottery, zookeeper, etcd, postgres}},
      {.name = "hot",
       .rounds = 12,
       .processes = 4,
       .callers = 16,
       .hold = 1ms,
       .contenders = {{"mutex", "mutex", "", Servers::none},
                      ours,
                      first,
                      synced,
                      rslock,
                      {"rslock-eager", "rslock", "eager"},
                      plus_plus,
                      {"redis-plus-plus-eager", "redis_plus_plus", "eager"},
                      pottery,
                      zookeeper,
                      etcd,
                      postgres}},
      tail("tail50", 0.5, false, all),
      tail("tail90", 0.9, false, all),
      tail("fault50", 0.5, true, replicated),
      tail("fault90", 0.9, true, replicated),
  };
}

}  // namespace redlock::bench
