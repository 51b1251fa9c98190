#include "protocol/context.hpp"

#include <utility>

namespace redlock::protocol {

Context::Context(Config settings, Entropy source, Instant start)
    : config(std::move(settings)), entropy(std::move(source)), now(start) {}

bool Context::is_behind(Node node) const {
  return outbox.waiting_since(node) <= now - config.node_timeout || outbox.full(node);
}

NodeSet Context::reachable() const {
  NodeSet nodes;
  for (const Node node : roster.fit()) {
    if (!is_behind(node)) {
      nodes.add(node);
    }
  }
  return nodes;
}

NodeStatus Context::status(Node node) const {
  NodeStatus status = roster.status(node, now);
  if (status.state == NodeState::voting && is_behind(node)) {
    status.state = NodeState::behind;
    status.reason = "it has left commands unanswered for node_timeout: it is frozen, overloaded or cut off";
  }
  return status;
}

void Context::send(std::shared_ptr<Round> round, NodeSet to) {
  outbox.send(std::move(round), to, (to - listening).empty(), now);
}

void Context::clean_up(std::shared_ptr<const Bid> bid, NodeSet to, bool keep_waiting) {
  Command command{.op = Op::release, .bid = std::move(bid), .keep_waiting = keep_waiting};
  send(std::make_shared<Round>(std::move(command), to, NodeSet{}, now), to);
}

Duration Context::jittered(Duration span) const {
  const auto half = static_cast<std::uint64_t>(span.count() / 2);
  return span - Duration(entropy() % (half + 1));
}

}  // namespace redlock::protocol
