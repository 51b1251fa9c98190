#include "calls/call.hpp"

#include <algorithm>

#include "base/rare_branch.hpp"
#include "calls/dispatcher.hpp"
#include "calls/explain.hpp"

namespace redlock::core {

Call::Call(Dispatcher& dispatcher) : dispatcher_(dispatcher), nodes_(dispatcher.nodes), clock_(dispatcher.clock) {}

const Config& Call::config() const { return nodes_.config(); }

void Call::close() { finish(client_closed()); }

void Call::cancel() {
  if (is_running()) {
    finish(call_cancelled());
  }
}

void Call::finish(std::optional<Error> failure) {
  REDLOCK_ASSERT(is_running());
  if (failure) {
    error = std::move(failure);
  }
  on_finished();
  dispatcher_.ended.emplace_back(self(), this);
  dispatcher_.scheduler.retire(*this);
}

void Call::on_retired() {
  leave_round();
  place_.unlink();
}

void Call::wake() { dispatcher_.scheduler.wake(*this); }

void Call::wake_at(Instant at) { dispatcher_.scheduler.wake_at(*this, at); }

void Call::wait_for_nodes_until(Instant at) {
  dispatcher_.scheduler.wake_when_nodes_change(place_);
  wake_at(at);
}

bool Call::waits_for_connections(Instant deadline) {
  const bool waits = nodes_.is_quorum_connecting() && now() < deadline;
  if (waits) {
    // Nothing announces that a node has fallen behind, but that too can end the hope of a quorum.
    wait_for_nodes_until(std::min(deadline, nodes_.next_may_fall_behind()));
  }
  return waits;
}

bool Call::enter_window(Lane lane, Instant deadline) {
  if ((!waited_for_room_ || now() < deadline) && dispatcher_.window.admit_or_queue(place_, lane)) {
    return true;
  }
  waited_for_room_ = true;
  // The call may wait until half of `node_timeout` is left, since the nodes need that much to answer.
  const Duration half = Duration(config().node_timeout) / 2;
  const Instant leave_by = deadline == never ? never : deadline - half;
  const bool nodes_answer = nodes_.quorum().is_met_by(nodes_.trusted() - nodes_.outbox().silent_since(now() - half));
  if (now() < leave_by) {
    wake_at(leave_by);
  } else if (REDLOCK_RARE(!nodes_answer && now() < deadline)) {
    // The windows may be full because the nodes have stopped, which is no overload. By the deadline that will be known.
    wake_at(deadline);
  } else if (nodes_answer || nodes_.can_vote()) {
    give_up_for_lack_of_room();
  } else {
    finish(no_quorum(nodes_));
  }
  return false;
}

void Call::give_up_for_lack_of_room() { finish(no_room_in_time()); }

void Call::start_round(Command command, NodeSet to) {
  leave_round();
  round_ = nodes_.send(std::move(command), to, this);
}

void Call::leave_round() {
  if (round_) {
    nodes_.leave(std::move(round_));
  }
}

void Call::on_reply(Round& round, Node node, Reply&& reply) {
  round.record(node, std::move(reply));
  wake();
}

Instant Call::end_of_round(Instant deadline) const {
  return std::min(nodes_.allow_for_tests(round_->start + config().node_timeout), deadline);
}

// The others get three times as long as the quorum took. That time counts from a node's oldest unanswered command, so
// only the first round after a node has frozen waits for it.
Instant Call::wait_for_others_until() {
  round_->quorum_voted_at = std::min(round_->quorum_voted_at, now());
  const Duration allowance = std::max<Duration>(3 * (round_->quorum_voted_at - round_->start), scheduling_slack);
  Instant until = round_->start;
  for (const Node node : round_->votes.pending()) {
    until = std::max(until, std::min(nodes_.outbox().waiting_since(node), round_->start) + allowance);
  }
  return until;
}

bool Call::was_cut_short() const {
  return waited_for_room_ && now() < round_->start + config().node_timeout && round_->votes.heard() != Outcome::lost;
}

Error Call::why_no_quorum() const {
  return REDLOCK_RARE(was_cut_short()) ? no_room_in_time() : no_quorum(nodes_, round_.get());
}

}  // namespace redlock::core
