#include "calls/sender.hpp"

#include <algorithm>

#include "engine/context.hpp"

namespace redlock::core {

void Sender::on_reply(Round& round, Node node, Reply&& reply) {
  round.record(node, std::move(reply));
  context_->scheduler.wake(*this);
}

void Sender::start_round(Command command, NodeSet to) {
  leave_round();
  round_ = context_->send(std::move(command), to);
  round_->owner = this;
}

void Sender::leave_round() {
  if (round_) {
    context_->outbox.leave(std::move(round_));
  }
}

void Sender::on_retired() {
  leave_round();
  Listed<Waiting>::unlink();
}

// The others get two more round trips. That time counts from a node's oldest unanswered command, so a frozen node is
// waited for only once.
Instant Sender::wait_for_others_until() {
  round_->quorum_voted_at = std::min(round_->quorum_voted_at, context_->now);
  const Duration allowance = std::max<Duration>(3 * (round_->quorum_voted_at - round_->start), scheduling_slack);
  Instant until = round_->start;
  for (const Node node : round_->pending()) {
    until = std::max(until, std::min(context_->outbox.waiting_since(node), round_->start) + allowance);
  }
  return until;
}

}  // namespace redlock::core
