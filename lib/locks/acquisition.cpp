#include "locks/acquisition.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"
#include "leases/clean_up.hpp"
#include "locks/explain_busy.hpp"
#include "locks/fences.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {

Acquisition::Acquisition(const LockParts& parts, Request request)
    : Call(parts.leases.dispatcher),
      parts_(parts),
      is_fenced_(request.fenced),
      wait_(parts, *this, request),
      attempts_(parts.leases, std::move(request)),
      timer_(nodes_) {}

void Acquisition::begin() {
  wait_.begin();
  attempts_.begin();
  parts_.leases.telemetry.on_acquire_began();
  join_line_if_waiting();
}

void Acquisition::advance() {
  switch (phase_) {
    case Phase::waiting:
      if (const Instant due = next_attempt_at(); now() < due) {
        wake_at(due);
        break;
      }
      [[fallthrough]];
    case Phase::retrying:
      try_to_attempt();
      break;
    case Phase::voting:
      act_on_votes();
      break;
    case Phase::checking_for_data:
      await_expiries();
      break;
  }
}

// Waiting.

// A call with no `wait` gets here a second time if it begins to stay.
void Acquisition::join_line_if_waiting() {
  if (is_running() && wait_.waits() && line_ == nullptr) {
    line_ = &parts_.leases.lines.join(*this, attempts_.bid());
    waiter_number_ = dispatcher_.notices.listen(*this);
  }
}

void Acquisition::on_notice(Node node) {
  timer_.on_notice(node);
  wake();
}

// Two kinds of caller do not count as successors. A reader does not, since other clients' readers may enter with it,
// and must be woken. Nor does one that has sent nothing yet: if it gave up, it would send no clean-up, and nothing
// would wake the next.
bool Acquisition::follow_release() {
  timer_.on_release();
  wake();
  return (phase_ == Phase::waiting || phase_ == Phase::retrying) && attempts_.bid().kind == Kind::exclusive &&
         !attempts_.touched().empty() && dispatcher_.window.is_open(Lane::others) && timer_.due() <= now();
}

Stalls::Pass Acquisition::pass() const {
  return parts_.stalls.pass_for(attempts_.bid(), wait_.arrival(), parts_.leases.held > 0);
}

// Every caller makes a last attempt when its wait ends, even one that is not first in its line, so that its answer
// comes from the nodes.
Instant Acquisition::next_attempt_at() const {
  if (line_ == nullptr) {
    return now();
  }
  if (&line_->callers.front() != this) {
    return wait_.until();
  }
  const Stalls::Pass next = pass();
  return std::min({timer_.due(), wait_.until(), next.reservation == passed_ ? never : next.from});
}

// Making an attempt.

void Acquisition::try_to_attempt() {
  std::optional<Result<Instant>> delay = wait_.delay(waited_for_room_);
  const std::optional<NodeTime> time = is_fenced_ ? nodes_.sure_time() : std::nullopt;
  if (!delay && is_fenced_ && !time) {
    delay = wait_.without_quorum(true);
  }
  if (delay) {
    wait_for_nodes_or_fail(std::move(*delay));
    join_line_if_waiting();
  } else if (enter_window(Lane::others, wait_.deadline())) {
    attempt(time ? std::max(*time, floor_ + 1) : 0);
  }
}

void Acquisition::attempt(NodeTime fence) {
  attempts_.on_attempt();
  make_bid();
  const Bid& bid = attempts_.bid();
  const NodeSet to = nodes_.able_to_lock();
  passed_ = 0;
  if (bid.kind == Kind::exclusive && bid.names.size() == 1 && bid.payload.empty() && !is_fenced_ && !wait_.waits() &&
      !needs_script_) {
    start_round(command::Set{attempts_.ballot_for(to)}, to);
  } else {
    const Stalls::Pass allowed = pass();
    passed_ = now() >= allowed.from ? allowed.reservation : 0;
    start_round(command::Claim{.ballot = attempts_.ballot_for(to),
                               .fence = fence,
                               .passes = passed_,
                               .has_successor = line_ != nullptr && line_->callers.has_several()},
                to);
  }
  attempts_.latest()->fence = is_fenced_ ? std::optional(fence) : std::nullopt;
  resent_releases_before_ = nodes_.resent_releases();
  timer_.on_attempt();
  phase_ = Phase::voting;
  act_on_votes();
}

// The token is new each time. The ticket stays the same, since it is the caller's place in the queue.
void Acquisition::make_bid() {
  attempts_.draw_token();
  Bid& bid = attempts_.bid();
  if (wait_.waits() && bid.ticket.empty()) {
    bid.ticket =
        dispatcher_.notices.ticket(waiter_number_, nodes_.rough_time(wait_.arrival()), bid.kind, bid.key_count());
  }
  if (bid.kind == Kind::permit) {
    permits_.fill(bid, parts_.leases.entropy);
  }
}

// Acting on its votes.

// A floor counts as a fault of its node, and not as a vote, if no fence could pass it, or if it is below the fence that
// the node has just refused.
void Acquisition::on_reply(Round& round, Node node, Reply&& reply) {
  if (auto* const vote = std::get_if<ClaimVote>(&reply); vote != nullptr && vote->verdict == Verdict::low_fence) {
    if (REDLOCK_RARE(!vote->floor || !leaves_room(*vote->floor) || vote->floor < attempts_.latest()->fence)) {
      round.claim_votes.emplace_back(node, std::move(*vote));
      reply = Failure{.cause = "its fence floor for this name cannot be passed: redlock doctor gives the remedy"};
    }
  }
  Call::on_reply(round, node, std::move(reply));
}

void Acquisition::act_on_votes() {
  const Votes& votes = round_->votes;
  const Instant useless_at = attempts_.useless_at(*round_);
  if (votes.granted() == Outcome::won && now() < useless_at) {
    grant();
    return;
  }

  // Even if the round cannot be won, the pending voters may still tell `busy` from `unavailable`.
  bool is_open = votes.heard() == Outcome::pending;
  Instant until = std::min({round_->start + config().node_timeout, useless_at, wait_.deadline()});
  if (votes.heard() == Outcome::won) {
    // The pending voters may also decide whether records alone are in the way, and so whether the call stays.
    const bool may_stay = is_blocked_by_records(*round_) && !is_blocked_only_by_records(*round_) &&
                          (wait_.stay().is_for_records() || parts_.stays.meets_unwatched_record(*round_));
    // A far floor would be raised on every node for good, so votes that could avoid that get all the time there is.
    const bool awaits_floors = floor_to_beat(*round_, config().max_ttl).awaits_others;
    is_open = awaits_floors || may_stay || votes.granted() == Outcome::pending;
    until = awaits_floors ? until : std::min(until, wait_for_others_until());
  }

  if (is_open && now() < until) {
    wake_at(until);
  } else {
    retry_or_fail();
  }
}

void Acquisition::grant() {
  attempts_.grant(*round_);
  parts_.outage.on_quorum();
  if (REDLOCK_RARE(passed_ != 0)) {
    parts_.stalls.on_passed(attempts_.bid());
  }
  finish();
}

// After an attempt that was not granted.

void Acquisition::retry_or_fail() {
  const bool too_late = REDLOCK_RARE(round_->votes.granted() == Outcome::won);
  const bool was_refused = round_->votes.heard() == Outcome::won && !too_late;
  if (was_refused) {
    parts_.outage.on_quorum();
    note_obstacles();
  }
  if (now() < wait_.deadline() && prepare_instant_retry(was_refused) && timer_.allows_attempt()) {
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
  give_back();
  leave_round();
  wake();
}

void Acquisition::note_obstacles() {
  if (const NodeTime reservation = reservation_in(*round_); reservation != 0) {
    parts_.stalls.on_refusal(attempts_.bid(), reservation, wait_.arrival());
  }
  if (is_plain_round()) {
    if (!round_->votes.said(Verdict::no).empty()) {
      parts_.leases.sweeper.look_at(attempts_.bid().names.front(), round_->sent);
    }
  } else if (is_blocked_by_records(*round_) && !std::exchange(was_blocked_by_record_, true)) {
    parts_.leases.telemetry.on_blocked_by_record();
  }
}

// Some failures do not mean that the lock is taken. For those it changes what the next attempt asks, and returns true.
bool Acquisition::prepare_instant_retry(bool was_refused) {
  const Millis margin = config().max_ttl;
  if (const auto floor = was_refused ? floor_to_beat(*round_, margin).floor : shared_high_floor(*round_, margin)) {
    floor_ = std::max(floor_, *floor);
    return true;
  }
  if (!was_refused) {
    return false;
  }
  if (is_plain_round() && is_blocked_by_records(*round_)) {
    needs_script_ = true;
    return true;
  }
  // This client has finished watching the records since the claim left, so their drop is ahead of the next claim.
  if (REDLOCK_RARE(is_blocked_only_by_records(*round_) && time_until_records_end(*round_) == Millis(1))) {
    return true;
  }
  if (attempts_.bid().kind == Kind::permit && permits_.choose_again(*round_, parts_.leases.entropy)) {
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

// Releases what the attempt may have won. A node that has refused a claim has nothing of it. One that has refused a
// plain lock may have, since the SET of the key and the SET of the record can each succeed alone.
void Acquisition::give_back() {
  const NodeSet untouched = is_plain_round() ? NodeSet{} : round_->votes.refused();
  clean_up(dispatcher_, {.bid = Holding::bid_of(attempts_.latest()), .keep_waiting = wait_.waits()},
           (round_->sent - untouched) & nodes_.roster().connected());
}

// Failing.

// If the key is the user's data and no lock, waiting will never help, and the error should say so. A claim's votes show
// that. A plain SET's show only that the key has no record, so it takes another round to ask.
void Acquisition::fail_as_busy() {
  const Votes& votes = round_->votes;
  Error refusal = busy(nodes_, *round_);
  const NodeSet foreign = votes.said(Verdict::foreign) & nodes_.reachable();
  if (foreign.empty() || !is_explained_by(Verdict::foreign, votes)) {
    const bool is_data = REDLOCK_RARE(is_explained_by(Verdict::data, votes));
    finish(is_data ? busy_with_data(refusal, attempts_.bid(), *round_) : std::move(refusal));
    return;
  }
  // If only a minority is asked, all of it may freeze. That must cost no more than another round trip.
  if (!nodes_.quorum().is_ruled_out_by(foreign)) {
    wait_.end_by(now() + std::max<Duration>(now() - round_->start, scheduling_slack));
  }
  error = std::move(refusal);
  attempts_.clean_up();
  start_round(command::ReadExpiry{attempts_.bid().names.front()}, foreign);
  phase_ = Phase::checking_for_data;
  await_expiries();
}

// One key that expires is enough to show that the name is a lock.
void Acquisition::await_expiries() {
  const Votes& votes = round_->votes;
  const bool may_be_data = votes.said(Verdict::no).empty();
  if (may_be_data && now() < wait_.deadline() && !votes.pending().empty()) {
    wake_at(wait_.deadline());
  } else if (REDLOCK_RARE(may_be_data && !votes.said(Verdict::data).empty())) {
    finish(busy_with_data(error.value(), attempts_.bid(), *round_));
  } else {
    finish();
  }
}

// If the lock is known to have been taken, that is the better answer, even though the last attempt cannot be made.
void Acquisition::give_up_for_lack_of_room() {
  contended_ = contended_ || (line_ != nullptr && line_->was_taken);
  finish(REDLOCK_RARE(contended_) ? busy_when_last_tried(attempts_.bid().names.front()) : no_room_in_time());
}

void Acquisition::on_finished() {
  wait_.end();
  if (error && phase_ != Phase::checking_for_data && !attempts_.touched().empty()) {
    attempts_.clean_up();
  }
  if (line_ != nullptr) {
    line_->was_taken = line_->was_taken || !error;
    dispatcher_.notices.stop_listening(waiter_number_);
    parts_.leases.lines.leave(*this, *std::exchange(line_, nullptr));
  }
  attempts_.report(wait_.arrival(), error, contended_);
}

}  // namespace redlock::core
