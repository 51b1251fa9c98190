#pragma once

#include <optional>
#include <vector>

#include "protocol/config.hpp"
#include "protocol/messages.hpp"

namespace redlock::protocol {

/// The time that a quorum of the nodes has reached. A minority of wrong clocks cannot move it, and the client's own
/// wall clock plays no part.
class ClusterClock {
 public:
  explicit ClusterClock(const Config& config) : config_(config), readings_(config.nodes.size()) {}

  void on_checkup(Node node, const Checkup& checkup, Instant now);

  /// Good enough to order tickets. `nodes` must be a quorum, and each must have had a checkup.
  NodeTime roughly(NodeSet nodes, Instant at) const;

  /// Within a quarter of `max_ttl`, or nothing. A fence proposed from an older time could fall below one that a
  /// restarted node has forgotten.
  std::optional<NodeTime> surely(NodeSet nodes, Instant now) const;

 private:
  struct Reading {
    NodeTime offset = 0;  ///< The node's clock less the client's. The reply's delay can only make it too low.
    Instant trusted_until = Instant::min();
  };

  const Config& config_;
  std::vector<Reading> readings_;
};

}  // namespace redlock::protocol
