// How a `NodeGroup` carries calls over the time in which it connects: at its start, and when connections that had
// worked are reset or dropped.

#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "base/rare_branch.hpp"
#include "group/node_group.hpp"

namespace redlock::core {

// Until a quorum has connected, it is not known which of the fit nodes are guarded, so all of them count.
bool NodeGroup::is_quorum_connecting() const {
  if (expected().empty()) {
    return false;
  }
  const NodeSet present = quorum().is_met_by(reachable()) ? voters() : reachable();
  return quorum().outcome(present, expected()) == Outcome::pending;
}

Instant NodeGroup::next_may_fall_behind() const {
  Instant oldest = now();
  for (const Node node : reachable()) {
    oldest = std::min(oldest, outbox_.waiting_since(node));
  }
  return oldest + config_.node_timeout;
}

Instant NodeGroup::allow_for_connecting(Instant deadline) const {
  const Instant wanted = is_quorum_connecting() ? never : allow_for_tests(connected_at_ + config_.node_timeout);
  return wanted <= deadline ? deadline : std::min(wanted, deadline + config_.connect_limit());
}

DropDetector::View NodeGroup::view_for_detector() const {
  const auto shakes_hands = [this](Node node) { return members_[node].link.phase() == Link::Phase::shaking_hands; };
  return {.trusted = trusted() - dropped_, .shaking_hands = (roster().expected() - dropped_).where(shakes_hands)};
}

// A connection that seems dropped may only be slow, and its commands may yet run. So it is closed only in a later turn.
// In this one the calls give their rounds up, and each clean-up follows its SET.
void NodeGroup::replace_dropped_connections() {
  if (now() >= close_dropped_at_) {
    close_dropped_at_ = never;
    for (const Node node : NodeSet(dropped_)) {
      close(node, {"its connection was dropped in silence, as a NAT drops an idle one, and is being replaced"});
      members_[node].link.end_back_off();
    }
  }
  for (const Node node : detector_.act(view_for_detector())) {
    dropped_.add(node);
    close_dropped_at_ = now() + Millis(1);
    interrupt_rounds(node);
  }
}

void NodeGroup::interrupt_rounds(Node node) {
  for (const std::shared_ptr<Round>& round : outbox_.unanswered_rounds(node)) {
    round->interrupted.add(node);
    if (round->owner) {
      round->owner->on_interrupted();
    }
  }
}

// A release is safe at any time, and more than once. The limit keeps the new connection from starting with a backlog.
void NodeGroup::keep_if_release(Node node, const std::shared_ptr<Round>& round) {
  std::vector<std::shared_ptr<Round>>& kept = members_[node].kept_releases;
  if (std::holds_alternative<command::Release>(round->command) && kept.size() < config_.window) {
    kept.push_back(round);
  }
}

void NodeGroup::send_kept_releases(Node node) {
  for (const std::shared_ptr<Round>& round : std::exchange(members_[node].kept_releases, {})) {
    if (!REDLOCK_RARE(round->is_withdrawn)) {
      send(round->command, NodeSet::of(node));
    }
  }
}

NodeSet NodeGroup::owed_releases() const {
  return outbox_.with_releases() | all().where([this](Node node) { return !members_[node].kept_releases.empty(); });
}

}  // namespace redlock::core
