#include "core/handover.hpp"

#include <algorithm>
#include <utility>

#include "core/context.hpp"
#include "core/explain.hpp"
#include "core/holding.hpp"
#include "core/kept.hpp"

namespace redlock::core {
namespace {

// A downgrade does not start `max_hold` afresh.
Request successor_of(const Holding& lease, Kind kind, Instant now) {
  Request request{.kind = kind, .names = lease.bid.names, .terms = lease.terms, .payload = lease.bid.payload};
  if (const Instant end = after(lease.granted_at, lease.terms.max_hold); end != never) {
    request.terms.max_hold = std::max(std::chrono::floor<Millis>(end - now), Millis(1));
  }
  return request;
}

}  // namespace

Handover::Handover(Goal goal, std::shared_ptr<Holding> lease, Instant now)
    : LockCall(successor_of(*lease, goal == Goal::downgrade ? Kind::shared : lease->bid.kind, now)),
      goal_(goal),
      source_(std::move(lease)),
      has_holder_(true),
      let_go_at_(now),
      timing_(source_->state.release(now)) {
  attempt_->bid.places = source_->bid.places;
  if (timing_ == LeaseState::Release::repeated) {
    error = lease_lost();
  }
}

Handover::Handover(Goal goal, const Handle& handle, Request request)
    : LockCall(std::move(request)), goal_(goal), source_(std::make_shared<Holding>(handle.bid, Terms{})) {
  source_->fence = handle.fence;
  attempt_->bid.places = handle.bid.places;
}

Handle Handover::handle() const { return {attempt_->bid, attempt_->fence, attempt_->terms.ttl}; }

void Handover::begin() {
  LockCall::begin();
  if (makes_lease()) {
    context_->telemetry.on_acquire_began();
  }
  if (has_holder_) {
    const bool in_time = timing_ == LeaseState::Release::in_time;
    const bool was_held = source_->end(in_time);
    source_lasts_until_ = was_held ? source_->lost_at() : Instant::min();
    context_->telemetry.on_released(*source_, let_go_at_, in_time,
                                    was_held ? std::nullopt : std::optional(lease_lost()));
  }
}

void Handover::advance() {
  if (context_->now >= source_lasts_until_) {
    finish(lost());
  } else if (round_) {
    count_votes();
  } else if (can_ask_nodes() && enter_window(Lane::leases, deadline_)) {
    context_->begin_to_lock();
    swap(source_->bid, has_holder_, context_->reachable());
  }
}

Error Handover::lost() const { return has_holder_ ? lease_lost() : handle_lapsed(source_->bid.names.front()); }

void Handover::swap(const Bid& from, bool may_restore, NodeSet to) {
  if (goal_ == Goal::renew) {
    attempt_->bid.token = from.token;
  } else {
    draw_token();
  }
  attempt_->fence = goal_ == Goal::downgrade ? std::nullopt : source_->fence;
  send_attempt({.op = Op::swap, .arguments = std::make_shared<Arguments>(Swap{from.token, from.kind, may_restore})},
               to);
  context_->scheduler.wake(*this);
}

void Handover::count_votes() {
  Context& context = *context_;
  const Kept kept(*round_, context.config.quorum());
  Instant until = std::min({round_->start + context.config.node_timeout, useless_at(), deadline_});
  bool waits_for_others = kept.may_change;
  if (kept.is_enough) {
    // A handle is on no more nodes than answer now, so the slower ones are worth a moment.
    waits_for_others = waits_for_others || (goal_ == Goal::detach && !interim_ && !round_->pending().empty());
    const Instant halfway = round_->start + ((std::min(until, source_lasts_until_) - round_->start) / 2);
    until = std::min(halfway, wait_for_others_until());
  }
  if (waits_for_others && context.now < until) {
    context.scheduler.wake_at(*this, std::min(until, source_lasts_until_));
  } else if (kept.is_enough && context.now < useless_at()) {
    on_swapped();
  } else if (kept.is_enough) {
    finish(granted_too_late());
  } else if (context.is_quorum(round_->voted())) {
    finish(lost());
  } else {
    finish(was_cut_short() ? no_room_in_time() : no_quorum(context, round_.get()));
  }
}

// A swap that was held up can take a vacant key long after others have had the lock, and an adopter could not tell.
// So a detach swaps twice. The handle's token goes only where the first swap has answered, and takes no vacant key.
void Handover::on_swapped() {
  Context& context = *context_;
  source_lasts_until_ = never;
  if (goal_ == Goal::detach && !interim_) {
    const NodeSet answered = (round_->said(Verdict::yes) | round_->said(Verdict::restored)) & context.voters();
    if (context.is_quorum(answered)) {
      interim_ = attempt_;
      deadline_ = context.now + context.config.node_timeout;
      swap(interim_->bid, false, answered);
    } else {
      finish(no_quorum(context, nullptr));
    }
    return;
  }
  validity_ = round_->start + context.config.validity(attempt_->terms.ttl) - context.now;
  if (makes_lease()) {
    Holding::grant(attempt_, context, round_->start, touched_);
  }
  finish();
}

// The old token's release clears the nodes that the swap missed, and wakes the readers and the watchers.
void Handover::on_finished(Context& context) {
  LockCall::on_finished(context);
  if (goal_ == Goal::renew || (has_holder_ && arrival_ == never)) {
    return;
  }
  for (const std::shared_ptr<Holding>& old : {has_holder_ || !error ? source_ : nullptr, interim_}) {
    if (old) {
      clean_up(context, {.op = Op::release, .bid = Holding::bid_of(old)},
               context.to_release(old->touched() | touched_));
    }
  }
  if (error && !touched_.empty()) {
    clean_up_attempts(context);
  }
  if (makes_lease()) {
    report_acquire(context, false, source_->bid.token);
  } else if (!error) {
    context.telemetry.on_detached(*attempt_, source_->bid.token);
  }
}

}  // namespace redlock::core
