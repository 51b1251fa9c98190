#include "engine/context.hpp"

#include <utility>

namespace redlock::core {

Context::Context(Config settings, Entropy source, Instant start, Duration wall_time)
    : config(std::move(settings)), entropy(std::move(source)), now(start), wall(wall_time, start) {
  REDLOCK_ASSERT(!config.nodes.empty() && config.nodes.size() <= max_nodes);
  for (const Node node : all_nodes()) {
    links.emplace_back(*this, node);
    announced_.push_back(status(node));
  }
}

NodeStatus Context::status(Node node) const {
  NodeStatus status = roster.status(node, now);
  if (status.state == NodeState::voting && behind().has(node)) {
    status.state = NodeState::behind;
    status.reason = "it has left commands unanswered for node_timeout: it is frozen, overloaded or cut off";
  }
  return status;
}

Stats Context::stats() const {
  Stats stats = telemetry.stats();
  for (const Node node : all_nodes()) {
    stats.nodes.push_back(status(node));
  }
  return stats;
}

std::shared_ptr<Round> Context::send(Command command, NodeSet to) {
  // A lock command behind an unfinished handshake could run as the wrong user, or in the wrong database.
  REDLOCK_ASSERT(!is_lock_op(command.op) || (to - roster.connected()).empty());
  if (is_vote(command.op)) {
    sweeper.on_promise(command.promise.span);
  }
  std::shared_ptr<Round> round = outbox.new_round();
  round->command = std::move(command);
  round->sent = to;
  round->voters = to & trusted();
  round->start = now;
  outbox.send(round, to, (to - listening).empty(), now);
  return round;
}

void Context::send_again(const std::shared_ptr<Round>& round, Node node) {
  round->resent.add(node);
  resent_releases += round->command.op == Op::release ? 1U : 0U;
  outbox.send(round, NodeSet::of(node), listening.has(node), now);
}

void Context::begin_to_lock() {
  if (!std::exchange(takes_locks, true)) {
    for (Link& link : links) {
      link.check_soon();
    }
    sweeper.sweep(all_nodes());
  }
}

void Context::review_nodes() {
  guard.review();
  for (const Node node : all_nodes()) {
    NodeStatus current = status(node);
    if (current.state != announced_[node].state || current.reason != announced_[node].reason) {
      announced_[node] = std::move(current);
      telemetry.on_node_changed(announced_[node]);
    }
    if (guard.has_news(node)) {
      links[node].check_soon();
    }
  }
  scheduler.wake_watchers();
}

Duration Context::jittered(Duration span) const {
  const auto half = static_cast<std::uint64_t>(span.count() / 2);
  return span - Duration(entropy() % (half + 1));
}

}  // namespace redlock::core
