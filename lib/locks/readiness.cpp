#include "locks/readiness.hpp"

#include <algorithm>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"

namespace redlock::core {

// A node in its back-off may be up by now, and one more try settles that sooner than waiting would.
void Readiness::begin() {
  deadline_ = after(now(), timeout_);
  nodes_.reconnect(nodes_.all());
}

void Readiness::advance() {
  const bool is_ready = nodes_.can_vote();
  const bool is_broken = is_ruled_out();
  if (now() >= deadline_ && !is_ready && !is_broken) {
    deadline_ = stays_.for_guard(stay_).value_or(deadline_);
  }
  if (phase_ == Phase::waiting_for_quorum && (is_ready || is_broken)) {
    phase_ = Phase::waiting_for_stragglers;
    stragglers_until_ = std::min(deadline_, now() + config().node_timeout);
    nodes_.reconnect(nodes_.all() - nodes_.roster().misconfigured());
  }

  const bool is_settled = phase_ == Phase::waiting_for_stragglers && (now() >= stragglers_until_ || !has_stragglers());
  const bool is_due = is_settled || now() >= deadline_;
  if (is_due && is_ready) {
    finish();
  } else if ((is_due && is_broken) || now() >= deadline_) {
    finish(no_quorum(nodes_));
  } else {
    phase_ = REDLOCK_RARE(is_settled) ? Phase::waiting_for_quorum : phase_;
    wait_for_nodes_until(phase_ == Phase::waiting_for_stragglers ? stragglers_until_ : deadline_);
  }
}

bool Readiness::is_ruled_out() const { return nodes_.quorum().is_ruled_out_by(nodes_.roster().misconfigured()); }

// A guarded node counts too if its guard is about to end, unless the call fails anyway.
bool Readiness::has_stragglers() const {
  const Guard& guard = nodes_.guard();
  const NodeSet soon_voting = guard.guarded().where([&](Node node) { return guard.end(node) <= stragglers_until_; });
  return !nodes_.roster().connecting().empty() || (!soon_voting.empty() && !is_ruled_out());
}

}  // namespace redlock::core
