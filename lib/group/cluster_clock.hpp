#pragma once

#include <optional>
#include <vector>

#include "protocol/config.hpp"
#include "protocol/node_set.hpp"

namespace redlock::core {

/// The time that a quorum of the nodes has reached. A minority of wrong clocks cannot move it, and the client's own
/// wall clock plays no part.
class ClusterClock {
 public:
  explicit ClusterClock(const Config& config) : config_(config), readings_(config.nodes.size()) {}

  /// The node read its clock at some time between `asked` and `now`.
  void on_reading(Node node, NodeTime time, Instant asked, Instant now);

  /// A time that is good enough to order tickets. `nodes` must be a quorum, and each must have given a reading.
  NodeTime roughly(NodeSet nodes, Instant at) const;

  /// The time to within a quarter of `max_ttl`, or nothing. Fences need this: one that was proposed from a time
  /// further behind could be lower than one that a restarted node has forgotten.
  std::optional<NodeTime> surely(NodeSet nodes, Instant now) const;

 private:
  struct Reading {
    NodeTime offset = 0;  ///< The node's clock less the client's. The reply's delay can only make it too low.
    Instant trusted_until = Instant::min();
  };

  const Config& config_;
  std::vector<Reading> readings_;
};

}  // namespace redlock::core
