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

enum class Activity {
  closed_loop,  ///< Each caller waits for its answer, and then calls again.
  open_loop,    ///< Calls are due at a fixed rate.
  holding,      ///< Each caller takes one lease and keeps it.
  node_cost,    ///< One server gets the commands of all callers as one batch, with no adapter.
};

struct Workload {
  std::string name;
  Activity activity = Activity::closed_loop;
  int rounds = 0;  ///< How many slices each contender gets. With none, each is measured once and alone.
  std::size_t nodes = 5;
  int processes = 1;
  int callers = 1;                    ///< In all processes together.
  std::chrono::microseconds hold{};   ///< With a hold, all callers want one name.
  std::chrono::microseconds delay{};  ///< What a proxy adds to every link, each way.
  double load = 0;                    ///< The rate of an open loop, as a share of the contender's capacity.
  bool has_fault = false;             ///< Whether a Redis node freezes, or the leader of given servers is killed.
  std::vector<Contender> contenders{};

  bool contended() const { return hold.count() > 0; }
};

/// Everything that can be measured.
std::vector<Workload> catalogue();

}  // namespace redlock::bench
