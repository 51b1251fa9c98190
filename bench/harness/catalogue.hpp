#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace redlock::bench {

enum class Servers {
  redis,
  synced_redis,  ///< With `appendfsync always`.
  given,         ///< Named on the command line.
  none,
};

struct Contender {
  std::string name;
  std::string adapter;
  std::string variant{};
  Servers servers = Servers::redis;
};

enum class Trouble { none, delay, two_dead, two_frozen };

enum class Activity {
  cycling,
  holding,    ///< Each caller takes one lease and keeps it.
  node_cost,  ///< One server gets the commands of all callers as one batch, with no adapter.
};

struct Workload {
  std::string name;
  Activity activity = Activity::cycling;
  std::size_t nodes = 5;
  int processes = 1;
  int callers = 1;                   ///< In all processes together.
  std::chrono::microseconds hold{};  ///< With a hold, all callers want one name.
  Trouble trouble = Trouble::none;
  bool counts_allocations = false;
  bool has_first_release = true;
  std::vector<Contender> contenders;

  bool contended() const { return hold.count() > 0; }
};

/// Everything that can be measured.
std::vector<Workload> catalogue();

}  // namespace redlock::bench
