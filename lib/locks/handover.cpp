#include "locks/handover.hpp"

#include <algorithm>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"
#include "leases/release.hpp"
#include "protocol/votes.hpp"

namespace redlock::core {
namespace {

// The nodes count the versions of a handle's record on from wherever they were. An adopter's renewals must be above
// that.
constexpr std::uint64_t first_version_of_adopted = std::uint64_t{1} << 40;

// A downgrade does not start `max_hold` afresh.
Request successor_of(const Holding& lease, Kind kind, Instant now) {
  Request request{.kind = kind, .names = lease.bid.names, .terms = lease.terms, .payload = *lease.bid.payload};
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
  if (timing_ == LeaseState::Release::repeated) {
    error = lease_lost();
  }
}

Handover::Handover(Goal goal, const Handle& handle, Request request)
    : LockCall(std::move(request)), goal_(goal), source_(std::make_shared<Holding>(handle.bid, Terms{})) {
  source_->fence = handle.fence;
}

Handle Handover::handle() const { return {attempt_->bid, attempt_->fence, attempt_->terms.ttl}; }

void Handover::begin() {
  LockCall::begin();
  attempt_->bid.places = source_->bid.places;
  attempt_->count_versions_from(has_holder_ ? 0 : first_version_of_adopted);
  if (makes_lease()) {
    context_->telemetry.on_acquire_began();
  }
  if (has_holder_) {
    source_lasts_until_ = source_->end(is_in_time()) ? source_->lost_at() : Instant::min();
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
  const TokenVotes votes(*round_, context.config.quorum());
  Instant until = std::min({round_->start + context.config.node_timeout, useless_at(), deadline_});
  bool waits_for_others = votes.may_change;
  if (votes.is_enough) {
    // A handle is on no more nodes than answer now, so the slower ones are worth a moment.
    waits_for_others = waits_for_others || (goal_ == Goal::detach && !interim_ && !round_->pending().empty());
    const Instant halfway = round_->start + ((std::min(until, source_lasts_until_) - round_->start) / 2);
    until = std::min(halfway, wait_for_others_until());
  } else if (votes.is_denied && goal_ == Goal::adopt && !round_->pending().empty()) {
    // Only keys that are known to be this call's can be cleared away for the winner.
    waits_for_others = true;
    until = std::min(until, wait_for_others_until());
  }
  if (waits_for_others && context.now < until) {
    context.scheduler.wake_at(*this, std::min(until, source_lasts_until_));
  } else if (votes.is_enough && context.now < useless_at()) {
    on_swapped();
  } else if (votes.is_enough) {
    finish(granted_too_late());
  } else if (context.is_quorum(round_->voted())) {
    finish(votes.is_denied || has_holder_ ? lost() : renewal_outvoted(context, *round_));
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
  valid_until_ = round_->start + context.config.validity(attempt_->terms.ttl);
  if (makes_lease()) {
    Holding::grant(attempt_, context, round_->start, touched_);
  }
  finish();
}

// A swap that has not been answered may yet run after a renewal of the handle, so a release behind it could free a lock
// that someone counts on. The keys go back to the handle instead, unless they are known to be of no more use to it.
void Handover::undo_adoption(Context& context) {
  const NodeSet spent = error && error->code() == Errc::lost ? round_->said(Verdict::yes) : NodeSet{};
  clean_up(context, {.op = Op::release, .bid = Holding::bid_of(attempt_)}, spent & context.roster.connected());
  // The shortest ttl leaves the handle with the time that it had.
  const Millis ttl(1);
  context.send({.op = Op::swap,
                .bid = Holding::bid_of(source_),
                .ttl = ttl,
                .promise = source_->promise(context, ttl),
                .arguments = std::make_shared<Arguments>(Swap{attempt_->bid.token, attempt_->bid.kind})},
               (touched_ - spent - round_->refused()) & context.roster.connected());
}

// An old token's release clears the nodes that the swap missed, and wakes the readers and the watchers.
void Handover::clear_up(Context& context) {
  if (error && !has_holder_) {
    if (round_) {
      undo_adoption(context);
    }
    return;
  }
  for (const std::shared_ptr<Holding>& old : {source_, interim_}) {
    if (old) {
      clean_up(context, {.op = Op::release, .bid = Holding::bid_of(old)},
               context.to_release(old->touched() | touched_));
    }
  }
  if (error && round_) {
    clean_up_attempts(context);
  }
}

void Handover::on_finished(Context& context) {
  LockCall::on_finished(context);
  if (timing_ == LeaseState::Release::repeated && has_holder_) {
    return;
  }
  if (goal_ != Goal::renew) {
    clear_up(context);
  }
  if (has_holder_) {
    context.telemetry.on_released(*source_, let_go_at_, is_in_time(), error);
  }
  if (makes_lease()) {
    report_acquire(context, false, source_->bid.token);
  } else if (!error) {
    context.telemetry.on_detached(*attempt_, valid_until_ - context.now, has_holder_ ? source_->bid.token : "");
  }
}

}  // namespace redlock::core
