#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "adapters/socket.hpp"
#include "harness/catalogue.hpp"
#include "harness/entrant.hpp"
#include "support/nodes.hpp"
#include "support/proxy.hpp"

namespace redlock::bench {

/// The servers of one contender. Redis servers are fresh, and yet out of the restart guard of every release.
class Stage {
 public:
  Stage(const Workload& workload, const Contender& contender, const Settings& settings);

  std::string address_list() const;
  const std::vector<pid_t>& processes() const { return processes_; }

  /// Freezes one Redis node, or kills the leader of given servers.
  void strike();

  /// The time of a PING through the proxies, on the median link.
  double measure_round_trip_us() const;

  /// How many renewals of a key the Redis servers have run so far, on average.
  double count_renewals() const;

 private:
  std::optional<support::Nodes> nodes_;
  std::deque<support::Proxy> proxies_;
  std::vector<Socket> probes_;  ///< One through each proxy.
  std::vector<std::string> addresses_;
  std::vector<pid_t> processes_;
};

}  // namespace redlock::bench
