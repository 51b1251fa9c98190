#pragma once

#include <sys/types.h>

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "harness/catalogue.hpp"
#include "support/nodes.hpp"
#include "support/proxy.hpp"

namespace redlock::bench {

/// Servers that someone else started.
struct GivenServers {
  std::vector<std::string> addresses{};
  std::vector<pid_t> processes{};  ///< For their CPU time, if they are known.
};

/// The servers of one measurement. It starts Redis servers, unless the given ones will do.
class Stage {
 public:
  Stage(Servers servers, const Workload& workload, const GivenServers& given);

  std::string address_list() const;
  const std::vector<pid_t>& processes() const { return processes_; }

  /// Kills or freezes nodes, if the workload asks for it.
  void strike();

  /// How many renewals of a key the Redis servers have run so far, on average.
  double count_renewals() const;

  /// How many commands clients send to all the Redis servers in the next `period`. It slows the servers down.
  std::size_t count_commands(std::chrono::milliseconds period) const;

 private:
  Trouble trouble_;
  std::optional<support::Nodes> nodes_;
  std::deque<support::Proxy> proxies_;
  std::vector<std::string> addresses_;
  std::vector<pid_t> processes_;
};

}  // namespace redlock::bench
