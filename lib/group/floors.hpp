#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "protocol/config.hpp"

namespace redlock::core {

/// Chooses the fence floor to copy to a node that is guarded, and so may have lost its own floors. Without the copy, a
/// rolling restart would lose every floor, and fences would fall if the nodes' clocks had been set back.
class Floors {
 public:
  explicit Floors(const Config& config) : config_(config), highest_(config.nodes.size()) {}

  /// The node's highest floor, for any name. It is remembered, so a node that goes down later holds nothing up.
  void on_reading(Node node, NodeTime floor) { highest_[node] = floor; }

  /// The highest floor of any node, if that is near the cluster time. Otherwise it is the highest that two nodes have
  /// reached, so that one node's absurd floor does not spread to every name on every node. 0 means none.
  NodeTime to_copy(std::optional<NodeTime> cluster_time) const {
    if (highest_.size() < 2) {
      return 0;
    }
    std::vector<NodeTime> floors = highest_;
    std::ranges::sort(floors, std::greater{});
    const bool is_near = cluster_time && std::chrono::microseconds(floors[0] - *cluster_time) <= config_.max_ttl;
    return is_near ? floors[0] : floors[1];
  }

 private:
  const Config& config_;
  std::vector<NodeTime> highest_;
};

}  // namespace redlock::core
