#include "group/vetting.hpp"

#include <chrono>
#include <optional>

namespace redlock::core {

command::CheckHealth Vetting::next_check(Node node) {
  command::CheckHealth check;
  guard.tell(node, check);
  // The floor travels with the watched time that will end the node's guard, so the node has it before it votes.
  if (guard.is_guarded_for_others(node)) {
    const bool knows_time = config_.quorum().is_met_by(roster.fit());
    check.floor =
        floors_.to_copy(knows_time ? std::optional(cluster_clock.roughly(roster.fit(), clock_.now())) : std::nullopt);
  }
  notes.tell(check);
  return check;
}

void Vetting::on_health(Node node, const Health& health, Instant asked) {
  roster.on_health(node, health, asked);
  cluster_clock.on_reading(node, health.time, asked, clock_.now());
  notes.on_health(health);
  guard.on_health(node, health, asked);
  if (health.guard) {
    floors_.on_reading(node, health.guard->highest_floor);
  }
}

NodeStatus Vetting::status(Node node) const {
  NodeStatus status = roster.status(node);
  if (guard.guarded().has(node)) {
    status.state = NodeState::guarded;
    status.reason = guard.reason(node);
    status.guard_left = std::chrono::ceil<Millis>(guard.end(node) - clock_.now());
  }
  return status;
}

}  // namespace redlock::core
