#include "locks/handover.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"
#include "leases/clean_up.hpp"
#include "protocol/weight.hpp"

namespace redlock::core {
namespace {

// Each swap of a handle raises the version of its record by one, and an adopter cannot know how often that has
// happened. A node ignores a renewal whose version is not higher, so the adopter's versions start far above any such
// count.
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

Handover::Handover(const LockParts& parts, Goal goal, std::shared_ptr<Holding> source, Request request)
    : Call(parts.leases.dispatcher),
      keeper_(parts.leases),
      goal_(goal),
      wait_(parts, *this, request),
      attempts_(parts.leases, std::move(request)),
      source_(std::move(source)) {}

Handover::Handover(const LockParts& parts, Goal goal, const std::shared_ptr<Holding>& lease, Instant now)
    : Handover(parts, goal, lease,
               successor_of(*lease, goal == Goal::downgrade ? Kind::shared : lease->bid.kind, now)) {
  REDLOCK_ASSERT(has_holder());
  let_go_at_ = now;
  timing_ = source_->state.release(now);
  if (timing_ == LeaseState::Release::repeated) {
    error = lease_lost();
  }
}

Handover::Handover(const LockParts& parts, Goal goal, const Handle& handle, Request request)
    : Handover(parts, goal, std::make_shared<Holding>(parts.leases, handle.bid, Terms{}), std::move(request)) {
  REDLOCK_ASSERT(!has_holder());
  source_->fence = handle.fence;
}

Handle Handover::handle() const { return {attempts_.bid(), attempts_.latest()->fence, attempts_.latest()->terms.ttl}; }

void Handover::begin() {
  wait_.begin();
  attempts_.begin();
  attempts_.bid().places = source_->bid.places;
  attempts_.bid().permits = source_->bid.permits;
  if (makes_lease()) {
    keeper_.telemetry.on_acquire_began();
  }
  if (has_holder()) {
    source_lasts_until_ = source_->end(is_in_time()) ? source_->lost_at() : Instant::min();
  }
}

void Handover::advance() {
  if (now() >= source_lasts_until_) {
    finish(lost());
  } else if (phase_ == Phase::waiting) {
    try_to_swap();
  } else if (phase_ == Phase::swapping && REDLOCK_RARE(round_->is_interrupted() && now() < wait_.deadline())) {
    wait_to_repeat();
  } else {
    act_on_votes();
  }
}

Error Handover::lost() const { return has_holder() ? lease_lost() : handle_lapsed(source_->bid.names.front()); }

void Handover::try_to_swap() {
  if (std::optional<Result<Instant>> delay = wait_.delay(waited_for_room_)) {
    wait_for_nodes_or_fail(std::move(*delay));
  } else if (enter_window(Lane::leases, wait_.deadline())) {
    attempts_.on_attempt();
    if (round_ && goal_ == Goal::adopt) {
      undo_adoption();
    }
    phase_ = Phase::swapping;
    swap(source_->bid, has_holder(), nodes_.reachable());
  }
}

// The swap may have run, or may yet. So an adoption is undone, here on the old connections and then on the new ones.
void Handover::wait_to_repeat() {
  if (goal_ == Goal::adopt) {
    undo_adoption();
  }
  phase_ = Phase::waiting;
  wake();
}

// A swap of a token for itself renews it. Every other swap has a fresh token, even one that is repeated: the first try
// may land much later, and no swap that follows must find its token then. That token is released only at the end,
// since its keys may be all that holds the lock meanwhile.
void Handover::swap(const Bid& from, bool may_restore, NodeSet to) {
  if (goal_ == Goal::renew) {
    attempts_.bid().token = from.token;
  } else {
    if (round_) {
      earlier_tokens_.push_back(attempts_.latest());
    }
    attempts_.draw_token();
  }
  attempts_.latest()->count_versions_from(has_holder() ? 0 : first_version_of_adopted);
  attempts_.latest()->fence = goal_ == Goal::downgrade ? std::nullopt : source_->fence;
  start_round(command::Swap{attempts_.ballot_for(to), from.token, from.kind, may_restore}, to);
  wake();
}

void Handover::act_on_votes() {
  const Votes& votes = round_->votes;
  const bool is_kept = votes.token_is_kept() == Outcome::won;
  const bool was_missing = votes.token_was_missing() == Outcome::won;
  const Instant useless_at = attempts_.useless_at(round_->start);
  // The second swap of a detach has a `node_timeout` of its own.
  Instant until = std::min(
      useless_at, phase_ == Phase::swapping ? end_of_round(wait_.deadline()) : round_->start + config().node_timeout);
  bool waits_for_others = votes.token_is_in_doubt();
  if (is_kept) {
    // The handle will be only on the nodes that answer the first swap, so the slower ones are worth a moment.
    waits_for_others = waits_for_others || (needs_second_swap() && !votes.pending().empty());
    const Instant halfway = round_->start + ((std::min(until, source_lasts_until_) - round_->start) / 2);
    until = std::min(halfway, wait_for_others_until());
  } else if (REDLOCK_RARE(was_missing && goal_ == Goal::adopt && !votes.pending().empty())) {
    // Another adopter has won, or the handle has lapsed. `undo_adoption` can free only the keys that are known to have
    // this call's token, so the other votes are worth a moment.
    waits_for_others = true;
    until = std::min(until, wait_for_others_until());
  }

  if (waits_for_others && now() < until) {
    wake_at(std::min(until, source_lasts_until_));
  } else if (is_kept) {
    REDLOCK_RARE(now() >= useless_at) ? finish(granted_too_late()) : on_swapped();
  } else if (votes.heard() == Outcome::won) {
    finish(was_missing || has_holder() ? lost() : renewal_outvoted(nodes_, *round_));
  } else {
    finish(why_no_quorum());
  }
}

// A holder's swap takes vacant keys. If it is held up on its way, it can take one long after others have had the lock,
// and an adopter would count that node. So a detach first swaps to a token that nobody is told. Then it swaps that for
// the handle's token, only on the nodes that have answered, and takes no vacant key.
void Handover::on_swapped() {
  source_lasts_until_ = never;
  if (needs_second_swap()) {
    const NodeSet answered = round_->votes.holding() & nodes_.voters();
    if (REDLOCK_RARE(!nodes_.quorum().is_met_by(answered))) {
      finish(no_quorum(nodes_));
      return;
    }
    const std::shared_ptr<Holding> interim = attempts_.latest();
    phase_ = Phase::swapping_to_handle;
    swap(interim->bid, false, answered);
    return;
  }
  valid_until_ = round_->start + config().validity(attempts_.latest()->terms.ttl);
  if (makes_lease()) {
    attempts_.grant(round_->start);
  }
  finish();
}

// A failed adopter cannot simply release its token. Its swap may still be on its way, and someone may renew the handle
// before it lands. The swap and a release behind it would then free a lock that this someone counts on. So the keys are
// swapped back to the handle. Only if the handle is known to be spent are the keys that this call won released.
void Handover::undo_adoption() {
  const Votes& votes = round_->votes;
  const NodeSet spent = error && error->code() == Errc::lost ? votes.said(Verdict::yes) : NodeSet{};
  clean_up(dispatcher_, {.bid = Holding::bid_of(attempts_.latest())}, spent & nodes_.taking_releases());

  // A swap never shortens a handle's keys, so the shortest ttl leaves them the time that they had.
  const Bid& own = attempts_.bid();
  const NodeSet unchanged = Weight(round_->command, config()).keys_per_script == 0 ? votes.refused() : NodeSet{};
  nodes_.send(command::Swap{Holding::next_ballot(source_, Millis(1)), own.token, own.kind},
              (attempts_.touched() - spent - unchanged) & nodes_.roster().connected());
}

// This clears the nodes that the swap has missed. It also wakes the watchers, and after a downgrade the waiting
// readers.
void Handover::release_old_tokens() {
  const auto release = [this](const std::shared_ptr<Holding>& old) {
    clean_up(dispatcher_, {.bid = Holding::bid_of(old)}, nodes_.to_release(old->touched() | attempts_.touched()));
  };
  release(source_);
  std::ranges::for_each(earlier_tokens_, release);
}

void Handover::on_finished() {
  wait_.end();
  if (has_holder() && timing_ == LeaseState::Release::repeated) {
    return;
  }
  const bool has_failed_swap = error && round_;
  if (has_holder()) {
    release_old_tokens();
    if (has_failed_swap) {
      attempts_.clean_up();
    }
    source_->on_released(let_go_at_, is_in_time(), error);
  } else if (goal_ == Goal::adopt && has_failed_swap) {
    undo_adoption();
  } else if (goal_ == Goal::adopt && !error) {
    release_old_tokens();
  }

  if (makes_lease()) {
    attempts_.report(wait_.arrival(), error, false, source_->bid.token);
  } else if (!error) {
    keeper_.telemetry.on_detached(*attempts_.latest(), valid_until_ - now(), has_holder() ? source_->bid.token : "");
  }
}

}  // namespace redlock::core
