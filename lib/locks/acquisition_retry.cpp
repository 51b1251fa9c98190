// What an `Acquisition` does after an attempt that was not granted: it tries again, or fails.

#include <memory>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"
#include "leases/clean_up.hpp"
#include "locks/acquisition.hpp"
#include "locks/explain_busy.hpp"
#include "locks/fences.hpp"
#include "locks/refusal.hpp"
#include "protocol/weight.hpp"

namespace redlock::core {

void Acquisition::retry_or_fail() {
  const bool too_late = REDLOCK_RARE(round_->votes.granted() == Outcome::won);
  const bool was_refused = round_->votes.heard() == Outcome::won && !too_late;
  if (was_refused) {
    parts_.outage.on_quorum();
    note_obstacles();
  }
  // A poll that finds room is followed by a claim whatever the limit on attempts, or polls could use up all of them.
  if (now() < wait_.deadline() && prepare_instant_retry(was_refused) && (timer_.allows_attempt() || is_poll())) {
    phase_ = Phase::retrying;
  } else if (was_refused ? ends_after_refusal() : ends_without_quorum(too_late)) {
    return;
  } else {
    const Instant latest_poll = round_->votes.heard() == Outcome::won ? never : parts_.outage.next_ping();
    timer_.on_failure(*round_, latest_poll, parts_.leases.entropy);
    permits_ = {};
    waited_for_room_ = false;
    phase_ = Phase::waiting;
  }
  // The round of a standing claim is kept, since a release can still turn its refusals into grants.
  if (!standing_.is_open() || !was_refused || phase_ == Phase::retrying) {
    give_back();
  }
  wake();
}

void Acquisition::note_obstacles() {
  if (is_plain_round()) {
    return;
  }
  if (line_ != nullptr) {
    line_->holder = holder_in_way(*round_);
    line_->holder_seen_at = now();
    reservation_.on_refusal(attempts_.bid(), *round_, now());
  }
  if (is_blocked_by_records(*round_) && !std::exchange(was_blocked_by_record_, true)) {
    parts_.leases.telemetry.on_blocked_by_record();
  }
}

// Some failures do not mean that the lock is taken. For those it changes what the next attempt asks, and returns true.
bool Acquisition::prepare_instant_retry(bool was_refused) {
  const Millis margin = config().max_ttl;
  if (const auto floor = was_refused ? floor_to_beat(*round_, margin).floor : shared_high_floor(*round_, margin)) {
    floor_ = std::max(floor_, *floor);
    // A node checks the fence only of permits that are vacant, so the same ones are worth asking for again.
    permits_.suggest(*attempts_.bid().places);
    return true;
  }
  // A node has run the SETs, and had lost the script for their fence. A claim can be sent again in that case.
  if (REDLOCK_RARE(is_plain_round() && lacked_script(*round_))) {
    needs_script_ = true;
    return true;
  }
  // The next attempt waits for the new connections, on which this one's clean-up goes ahead of it.
  if (!was_refused) {
    return REDLOCK_RARE(round_->is_interrupted());
  }
  if (is_plain_round() && is_blocked_by_records(*round_)) {
    needs_script_ = true;
    return true;
  }
  // This client has finished watching the records since the claim left, so their drop is ahead of the next claim.
  if (REDLOCK_RARE(is_blocked_only_by_records(*round_) && time_until_records_end(*round_) == Millis(1))) {
    return true;
  }
  if (const Bid& bid = attempts_.bid(); bid.kind == Kind::permit
                                            ? permits_.choose_again(*round_, bid.key_count(), parts_.leases.entropy)
                                            : nodes_.quorum().is_met_by(round_->votes.said(Verdict::open))) {
    return true;
  }
  // A release had to be sent again, so the attempt may have overtaken it, and met this client's own old key.
  return REDLOCK_RARE(nodes_.resent_releases() != resent_releases_before_);
}

bool Acquisition::ends_after_refusal() {
  contended_ = true;
  if (line_ != nullptr) {
    line_->was_taken = true;
  }
  // A call that stays is judged again at each refusal, since it must give up if the holder turns out to be alive.
  if (now() < wait_.until() && !wait_.stay().is_for_records()) {
    return false;
  }
  if (wait_.stay_for_records(*round_)) {
    join_line_if_waiting();
    return false;
  }
  fail_as_busy();
  return true;
}

bool Acquisition::ends_without_quorum(bool too_late) {
  if (REDLOCK_RARE(now() >= wait_.deadline() && was_cut_short())) {
    give_up_for_lack_of_room();
    return true;
  }
  Error failure = too_late ? granted_too_late() : no_quorum(nodes_, round_.get());
  if (now() >= wait_.until() || failure.code() == Errc::misconfigured) {
    finish(std::move(failure));
    return true;
  }
  parts_.outage.on_no_quorum(std::move(failure));
  return false;
}

// Releases what the attempt may have won, and leaves its round. A node that has refused a claim has nothing of it,
// unless the claim stands. One that has refused a plain lock or a claim in pieces may have, since each of their
// commands can succeed alone.
void Acquisition::give_back() {
  const bool is_all_or_none = !is_plain_round() && Weight(round_->command, config()).keys_per_script == 0;
  const NodeSet may_have_it =
      standing_.is_open() ? attempts_.touched() : round_->sent - (is_all_or_none ? round_->votes.refused() : NodeSet{});
  if (!is_poll()) {
    clean_up(dispatcher_,
             {.bid = Holding::bid_of(attempts_.latest()),
              .waiting = wait_.waits() ? std::make_shared<command::Waiting>(waiting()) : nullptr},
             may_have_it & nodes_.taking_releases());
  }
  standing_.close();
  leave_round();
}

// Failing.

// The error should say who holds the lock, or that its key is the user's data, for which waiting will never help. A
// claim's votes show that. A plain SET's do not, so it takes another round to ask. That round also brings the holder's
// record, which the client then watches.
void Acquisition::fail_as_busy() {
  error = busy(nodes_, *round_);
  if (!is_plain_round() || !dispatcher_.window.is_open(Lane::others)) {
    explain_and_finish();
    return;
  }
  attempts_.clean_up();
  poll(0, nodes_.able_to_lock());
  phase_ = Phase::asking_who_holds;
  await_holder();
}

void Acquisition::await_holder() {
  const Votes& votes = round_->votes;
  const bool is_known = votes.pending().empty() || votes.quorum().is_ruled_out_by(votes.refused());
  const Instant until =
      votes.heard() == Outcome::pending ? wait_.deadline() : std::min(wait_.deadline(), wait_for_others_until());
  if (!is_known && now() < until) {
    wake_at(until);
  } else {
    explain_and_finish();
  }
}

void Acquisition::explain_and_finish() {
  const Error& refusal = error.value();
  finish(REDLOCK_RARE(is_explained_by(Verdict::data, round_->votes)) ? busy_with_data(refusal, attempts_.bid(), *round_)
                                                                     : with_holder(refusal, *round_));
}

// If the lock is known to have been taken, that is the better answer, even though the last attempt cannot be made.
void Acquisition::give_up_for_lack_of_room() {
  contended_ = contended_ || (line_ != nullptr && line_->was_taken);
  finish(REDLOCK_RARE(contended_) ? busy_when_last_tried(attempts_.bid().names.front()) : no_room_in_time());
}

}  // namespace redlock::core
