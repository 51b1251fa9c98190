#include "engine/closing.hpp"

#include <algorithm>

#include "engine/context.hpp"

namespace redlock::core {

void Closing::begin() {
  deadline_ = context_->now + context_->config.node_timeout;
  context_->closing = this;
  context_->window.lift();
  for (const std::shared_ptr<Machine>& machine : context_->scheduler.all()) {
    if (machine->is_running()) {
      machine->close();
    }
  }
  // What this client has watched is left with the nodes, so that even processes that are cut short make progress.
  context_->watch.hand_over();
  for (const Node node : context_->roster.fit()) {
    if (context_->guard.is_guarded_for_others(node)) {
      context_->links[node].check_soon();
    }
  }
}

// The engine advances this at the end of every turn.
void Closing::advance() {
  Context& context = *context_;
  if (context.scheduler.size() > 1) {
    // Only releases are left, and each has a deadline of its own.
    context.scheduler.wake_at(*this, never);
    return;
  }
  NodeSet done;
  for (const Node node : context.roster.connected()) {
    if (!context.outbox.awaits_release(node)) {
      done.add(node);
    }
  }
  if (context.is_quorum(done)) {
    deadline_ = std::min(deadline_, context.now + scheduling_slack);
  }
  if (done != context.roster.connected() && context.now < deadline_) {
    context.scheduler.wake_at(*this, deadline_);
    return;
  }
  REDLOCK_ASSERT(context.telemetry.stats().waiting == 0);
  context.closing = nullptr;
  context.turn.is_last = true;
  finish();
}

}  // namespace redlock::core
