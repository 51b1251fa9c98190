#include "group/node_group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <variant>

namespace redlock::core {
namespace {

LogLevel level_of(const NodeStatus& status) {
  if (status.state == NodeState::misconfigured) {
    return LogLevel::error;
  }
  return status.reason.empty() ? LogLevel::info : LogLevel::warning;
}

void announce(Journal& journal, const NodeStatus& status, Instant now) {
  if (Event* const event = journal.add_event(Event::Kind::node_changed, now)) {
    event->name = status.node;
  }
  journal.log(level_of(status), fmt::format("node {} is {}{}{}", status.node, to_string(status.state),
                                            status.reason.empty() ? "" : ": ", status.reason));
}

}  // namespace

NodeGroup::NodeGroup(const Config& config, const Clock& clock, Entropy& entropy, Journal& journal,
                     GroupListener& listener, std::uint64_t client)
    : config_(config),
      clock_(clock),
      entropy_(entropy),
      journal_(journal),
      listener_(listener),
      client_(client),
      vetting_(config, clock, entropy, journal),
      outbox_(config) {
  REDLOCK_ASSERT(!config.nodes.empty() && config.nodes.size() <= max_nodes);
  for (const Node node : all()) {
    members_.push_back({.link = {node, config, clock, orders_},
                        .checker = {node, clock, vetting_, outbox_},
                        .subscription = {node, config, clock, orders_, listening_},
                        .throttle = Throttle(config),
                        .announced = status(node)});
  }
}

NodeStatus NodeGroup::status(Node node) const {
  NodeStatus status = vetting_.status(node);
  if (status.state == NodeState::voting && (behind() - dropped_).has(node)) {
    status.state = NodeState::behind;
    status.reason = "it has left commands unanswered for node_timeout: it is frozen, overloaded or cut off";
  }
  return status;
}

// A server that has restarted from an old disk can have the claim and the stamp, and have lost a lease. Only a health
// check shows that, and a connection for notices begins with none. So it must be older than the claim.
bool NodeGroup::believes_notice(Node node, Instant sent, const Memory& memory) const {
  return members_[node].subscription.since() <= sent && guard().is_vetted_notice(node, sent, memory);
}

void NodeGroup::review() {
  vetting_.guard.review(notes().longest_ttl());
  for (const Node node : all()) {
    NodeStatus& announced = members_[node].announced;
    if (NodeStatus current = status(node); current.state != announced.state || current.reason != announced.reason) {
      announced = std::move(current);
      announce(journal_, announced, now());
    }
    if (guard().has_news(node)) {
      members_[node].checker.check_soon();
    }
  }
  answer_time_ = answer_time();
  listener_.on_nodes_changed();
}

// A notice and the claim that follows it take one round trip, and as much again is allowed for jitter. The bound is
// what a frozen waiter can cost the others.
Millis NodeGroup::answer_time() const {
  constexpr Millis least{100};
  constexpr Millis most{1000};
  const NodeSet fit = roster().fit();
  if (!quorum().is_met_by(fit)) {
    return least;
  }
  const Duration round_trip =
      quorum().deciding_value(fit, [this](Node node) { return roster().latency(node); }, std::less{});
  return std::clamp(std::chrono::ceil<Millis>(2 * (round_trip + scheduling_slack)), least, most);
}

std::shared_ptr<Round> NodeGroup::send(Command command, NodeSet to, RoundOwner* owner) {
  const NodeSet later =
      std::holds_alternative<command::Release>(command) ? (to & expected()) - roster().connected() : NodeSet{};
  to = to - later;
  // A lock command behind an unfinished handshake could run as the wrong user, or in the wrong database.
  REDLOCK_ASSERT(bid_of(command) == nullptr || (to - roster().connected()).empty());
  std::shared_ptr<Round> round =
      outbox_.send(std::move(command), to, (to - listening_).empty(), now(), Votes(quorum(), to & trusted()));
  round->owner = owner;
  for (const Node node : later) {
    keep_if_release(node, round);
  }
  return round;
}

bool NodeGroup::on_attempt() {
  if (!vetting_.notes.on_attempt()) {
    return false;
  }
  for (Member& member : members_) {
    member.checker.check_soon();
  }
  return true;
}

void NodeGroup::take(std::vector<Order>& orders, std::vector<std::shared_ptr<const Batch>>& batches) {
  orders.insert(orders.end(), orders_.begin(), orders_.end());
  orders_.clear();
  outbox_.take(batches, {.expiry = config_.expiry,
                         .now = clock_.wall_millis(),
                         .reads_stamp = config_.restart_guard,
                         .client = client_,
                         .answer_time = answer_time_});
}

}  // namespace redlock::core
