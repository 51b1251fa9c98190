#include "calls/call.hpp"

#include "calls/explain.hpp"
#include "engine/context.hpp"

namespace redlock::core {

void Call::close() { finish(client_closed()); }

void Call::cancel() {
  if (is_running()) {
    finish(call_cancelled());
  }
}

void Call::finish(std::optional<Error> failure) {
  REDLOCK_ASSERT(is_running());
  Context& context = *context_;
  if (failure) {
    error = std::move(failure);
  }
  on_finished(context);
  context.turn.ended.emplace_back(self(), this);
  context.scheduler.retire(*this);
}

bool Call::enter_window(Lane lane, Instant deadline) {
  Context& context = *context_;
  if ((!waited_for_room_ || context.now < deadline) && context.window.admit_or_queue(*this, lane)) {
    return true;
  }
  waited_for_room_ = true;
  // The nodes need the other half of `node_timeout` to answer.
  const Duration half = Duration(context.config.node_timeout) / 2;
  const Instant leave_by = deadline == never ? never : deadline - half;
  const bool nodes_answer = context.is_quorum(context.trusted() - context.outbox.silent_since(context.now - half));
  if (context.now < leave_by) {
    context.scheduler.wake_at(*this, leave_by);
  } else if (!nodes_answer && context.now < deadline) {
    // The windows may be full because the nodes have stopped. By the deadline it is known whether they have.
    context.scheduler.wake_at(*this, deadline);
  } else if (nodes_answer || context.is_quorum(context.voters())) {
    give_up_for_lack_of_room();
  } else {
    finish(no_quorum(context, nullptr));
  }
  return false;
}

bool Call::was_cut_short() const {
  return waited_for_room_ && context_->now < round_->start + context_->config.node_timeout &&
         context_->is_quorum(round_->voted() | round_->pending());
}

void Call::give_up_for_lack_of_room() { finish(no_room_in_time()); }

}  // namespace redlock::core
