#include "protocol/readiness.hpp"

#include <algorithm>
#include <utility>

#include "protocol/explain.hpp"

namespace redlock::protocol {

Readiness::Readiness(Context& context, Id id, Millis timeout)
    : Machine(context, id), deadline_(after(context.now, timeout)) {
  reconnect_all();
}

void Readiness::advance() {
  const Instant now = context_.now;
  const bool ready = context_.is_quorum(context_.voters());
  const bool broken = !context_.roster.misconfigured().empty();
  if ((ready || broken) && stragglers_until_ == never) {
    stragglers_until_ = std::min(deadline_, now + context_.config.node_timeout);
    reconnect_all();
  }
  const bool settled = stragglers_until_ != never && (now >= stragglers_until_ || !has_stragglers());
  const bool due = settled || now >= deadline_;
  if (due && broken) {
    finish(tl::unexpected(misconfigured(context_)));
  } else if (due && ready) {
    finish({});
  } else if (now >= deadline_) {
    finish(tl::unexpected(no_quorum(context_, nullptr)));
  } else {
    if (settled) {
      stragglers_until_ = never;
    }
    context_.scheduler.watch_nodes(*this);
    context_.scheduler.wake_at(*this, std::min(deadline_, stragglers_until_));
  }
}

void Readiness::close() { finish(tl::unexpected(client_closed())); }

// A node in its back-off may be up by now, and one more try settles that sooner than waiting would.
void Readiness::reconnect_all() {
  Roster& roster = context_.roster;
  const NodeSet down = NodeSet::first(context_.config.nodes.size()) - roster.connected() - roster.connecting();
  for (const Node node : stragglers_until_ == never ? down : down - roster.misconfigured()) {
    roster.on_connecting(node);
    context_.actions.emplace_back(Reconnect{node});
  }
}

bool Readiness::has_stragglers() const {
  const Roster& roster = context_.roster;
  bool guard_ends_in_time = false;
  for (const Node node : roster.guarded(context_.now)) {
    guard_ends_in_time = guard_ends_in_time || roster.guard_end(node) <= stragglers_until_;
  }
  return !roster.connecting().empty() || (guard_ends_in_time && roster.misconfigured().empty());
}

void Readiness::finish(Result<void> result) {
  context_.actions.emplace_back(Finished{.call = id(), .result = std::move(result)});
  context_.scheduler.retire(*this);
}

}  // namespace redlock::protocol
