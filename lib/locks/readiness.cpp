#include "locks/readiness.hpp"

#include <algorithm>

#include "calls/explain.hpp"
#include "engine/context.hpp"

namespace redlock::core {

void Readiness::begin() {
  deadline_ = after(context_->now, timeout_);
  reconnect(context_->all_nodes());
}

void Readiness::advance() {
  Context& context = *context_;
  const Instant now = context.now;
  const bool ready = context.is_quorum(context.voters());
  const bool broken = !context.roster.misconfigured().empty();
  if (now >= deadline_ && !ready && !broken) {
    deadline_ = stay_.for_guard(context).value_or(deadline_);
  }
  if ((ready || broken) && stragglers_until_ == never) {
    stragglers_until_ = std::min(deadline_, now + context.config.node_timeout);
    reconnect(context.all_nodes() - context.roster.misconfigured());
  }
  const bool settled = stragglers_until_ != never && (now >= stragglers_until_ || !has_stragglers());
  const bool due = settled || now >= deadline_;
  if (due && broken) {
    finish(misconfigured(context));
  } else if (due && ready) {
    finish();
  } else if (now >= deadline_) {
    finish(no_quorum(context, nullptr));
  } else {
    if (settled) {
      stragglers_until_ = never;
    }
    context.scheduler.watch_nodes(*this);
    context.scheduler.wake_at(*this, std::min(deadline_, stragglers_until_));
  }
}

// A node in its back-off may be up by now, and one more try settles that sooner than waiting would.
void Readiness::reconnect(NodeSet nodes) {
  for (const Node node : nodes) {
    context_->links[node].reconnect();
  }
}

bool Readiness::has_stragglers() const {
  const Roster& roster = context_->roster;
  bool guard_ends_in_time = false;
  for (const Node node : roster.guarded(context_->now)) {
    guard_ends_in_time = guard_ends_in_time || context_->guard.end(node) <= stragglers_until_;
  }
  return !roster.connecting().empty() || (guard_ends_in_time && roster.misconfigured().empty());
}

}  // namespace redlock::core
