#include "protocol/machine.hpp"

#include <algorithm>

#include "protocol/context.hpp"

namespace redlock::protocol {

void Machine::start_round(Command command, NodeSet to) {
  leave_round();
  round_ = std::make_shared<Round>(std::move(command), to, to & context_.trusted(), context_.now);
  round_->owner = this;
  quorum_voted_at_ = never;
  context_.send(round_, to);
}

void Machine::leave_round() {
  if (round_) {
    round_->owner = nullptr;
    round_.reset();
  }
}

// Two more round trips. They count from a node's oldest unanswered command, so a frozen node is waited for only once.
Instant Machine::patience() {
  quorum_voted_at_ = std::min(quorum_voted_at_, context_.now);
  const Duration allowance = std::max<Duration>(3 * (quorum_voted_at_ - round_->start), scheduling_slack);
  Instant until = round_->start;
  for (const Node node : round_->pending()) {
    until = std::max(until, std::min(context_.outbox.waiting_since(node), round_->start) + allowance);
  }
  return until;
}

}  // namespace redlock::protocol
