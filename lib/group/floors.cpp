#include "group/floors.hpp"

#include <algorithm>
#include <functional>

#include "engine/context.hpp"

namespace redlock::core {

void Floors::on_health(Node node, const Health& health) {
  if (health.has_script_reply) {
    highest_[node] = health.highest_floor;
  }
}

// A floor that is far ahead of cluster time counts only if two nodes have reached it. Otherwise one node's absurd floor
// would spread to every name on every node.
void Floors::tell(Node node, Check& check) const {
  if (!context_.guard.is_guarded_for_others(node) || highest_.size() < 2) {
    return;
  }
  std::vector<NodeTime> floors = highest_;
  std::ranges::sort(floors, std::greater{});
  const NodeSet fit = context_.roster.fit();
  const bool is_near =
      context_.is_quorum(fit) &&
      std::chrono::microseconds(floors[0] - context_.clock.roughly(fit, context_.now)) <= context_.config.max_ttl;
  check.floor = is_near ? floors[0] : floors[1];
}

}  // namespace redlock::core
