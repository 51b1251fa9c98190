#include "locks/acquisition.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/rare_branch.hpp"
#include "leases/clean_up.hpp"
#include "locks/fences.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {

Acquisition::Acquisition(const LockParts& parts, Request request)
    : Call(parts.leases.dispatcher),
      parts_(parts),
      is_fenced_(request.fenced),
      wait_(parts, *this, request),
      attempts_(parts.leases, std::move(request)),
      timer_(nodes_),
      standing_(nodes_) {}

void Acquisition::begin() {
  wait_.begin();
  attempts_.begin();
  parts_.leases.telemetry.on_acquire_began();
  join_line_if_waiting();
}

void Acquisition::advance() {
  if (standing_.is_open() && take_standing_grant()) {
    return;
  }
  switch (phase_) {
    case Phase::waiting:
      // The nodes have chosen different waiters, or the holder lacks some. Keeping their keys would hold others up.
      if (now() >= give_back_at()) {
        give_back();
      }
      if (const Instant due = next_attempt_at(); now() < due) {
        wake_at(std::min(due, give_back_at()));
        break;
      }
      [[fallthrough]];
    case Phase::retrying:
      try_to_attempt();
      break;
    case Phase::voting:
      act_on_votes();
      break;
    case Phase::asking_who_holds:
      await_holder();
      break;
  }
}

// Waiting.

// A call with no `wait` gets here a second time if it begins to stay.
void Acquisition::join_line_if_waiting() {
  if (is_running() && wait_.waits() && line_ == nullptr) {
    line_ = &parts_.leases.lines.join(*this);
    waiter_number_ = dispatcher_.notices.listen(*this);
  }
}

void Acquisition::on_notice(Node node) {
  timer_.on_notice(node);
  standing_.expect_turn();
  wake();
}

// The clean-up of a standing claim can be lost with its connection. If the node then grants the claim, everybody would
// wait for a ttl behind a token that nobody uses. So that clean-up is sent again.
void Acquisition::on_grant_notice(Node node, const GrantNotice& notice) {
  if (standing_.is_open() && notice.token == attempts_.bid().token) {
    standing_.on_notice(node, notice);
  } else if (REDLOCK_RARE(nodes_.roster().connected().has(node))) {
    const auto stale = std::make_shared<Bid>(attempts_.bid());
    stale->token = notice.token;
    stale->ticket = {};
    clean_up(dispatcher_, {.bid = stale}, NodeSet::of(node));
  }
}

bool Acquisition::take_standing_grant() {
  const std::optional<StandingClaims::Win> win = standing_.count(*round_);
  if (!win || REDLOCK_RARE(now() >= attempts_.useless_at(win->start))) {
    return false;
  }
  attempts_.latest()->fence = is_fenced_ ? std::optional(win->fence) : std::nullopt;
  // The refusal may still be on its way.
  contended_ = true;
  grant(win->start);
  return true;
}

// Once one node has granted a standing claim, the others' grants should be close behind.
Instant Acquisition::give_back_at() const {
  return standing_.has_keys_since() == never ? never : standing_.has_keys_since() + timer_.patience();
}

void Acquisition::on_turn() {
  timer_.on_turn();
  standing_.expect_turn();
  wake();
}

// A caller that has just been refused waits for its notice. Otherwise, where readers and other clients' writers have
// arrived by turns, every grant would send all the readers behind it to the nodes again.
void Acquisition::on_room(std::vector<int> permits) {
  if (phase_ == Phase::waiting && !timer_.has_fresh_ticket()) {
    permits_.suggest(std::move(permits));
    on_turn();
  }
}

// Two kinds of caller do not count as successors. A reader does not, since other clients' readers may enter with it,
// and must be woken. Nor does one that has sent nothing yet: if it gave up, it would send no clean-up, and nothing
// would wake the next. A caller whose claim stands need not follow, since the release itself grants that.
bool Acquisition::follow_release() {
  if (standing_.is_fresh()) {
    return false;
  }
  timer_.on_release();
  wake();
  return (phase_ == Phase::waiting || phase_ == Phase::retrying) && attempts_.bid().kind == Kind::exclusive &&
         !attempts_.touched().empty() && dispatcher_.window.is_open(Lane::others) && timer_.due() <= now();
}

// Every caller makes a last attempt when its wait ends, even one that is not first in its line, so that its answer
// comes from the nodes.
Instant Acquisition::next_attempt_at() const {
  if (line_ == nullptr) {
    return now();
  }
  return std::min(is_first_in_line() ? std::min(timer_.due(), reservation_.next_change()) : timer_.due_without_polls(),
                  wait_.until());
}

// Making an attempt.

void Acquisition::try_to_attempt() {
  std::optional<Result<Instant>> delay = wait_.delay(waited_for_room_);
  const std::optional<NodeTime> time = is_fenced_ ? nodes_.sure_time() : std::nullopt;
  if (!delay && is_fenced_ && !time) {
    delay = wait_.without_quorum(true);
  }
  // Standing claims stay open only for another that leaves at once.
  if (standing_.is_open() && (delay || !dispatcher_.window.is_open(Lane::others) || !standing_.may_go_on())) {
    give_back();
  }
  if (delay) {
    wait_for_nodes_or_fail(std::move(*delay));
    join_line_if_waiting();
  } else if (enter_window(Lane::others, wait_.deadline())) {
    // The clock stands still in a turn. A node has less to read for a batch whose fence is above that of the last.
    attempt(time ? std::max(*time + static_cast<NodeTime>(nodes_.outbox().untaken()), floor_ + 1) : 0);
  }
}

void Acquisition::attempt(NodeTime fence) {
  attempts_.on_attempt();
  make_bid();
  const Bid& bid = attempts_.bid();
  const NodeSet to = nodes_.able_to_lock();
  was_first_in_line_ = is_first_in_line();
  if (bid.kind == Kind::exclusive && bid.names.size() == 1 && bid.payload.empty() && !wait_.waits() && !needs_script_) {
    start_round(command::Set{.ballot = attempts_.ballot_for(to), .fence = fence}, to);
  } else if (is_enough_to_poll()) {
    poll(reservation_.obstacle().value_or(0), to);
  } else {
    reservation_.on_claim(bid, now());
    const Millis stands_for = standing_.span_for(bid, attempts_.latest()->terms.ttl);
    start_round(command::Claim{.ballot = attempts_.ballot_for(to),
                               .fence = fence,
                               .waiting = waiting(),
                               .stands_for = stands_for,
                               .has_successor = line_ != nullptr && &line_->callers.back() != this},
                to);
    if (stands_for > Millis::zero()) {
      standing_.on_claim(*round_);
    }
  }
  attempts_.latest()->fence = is_fenced_ ? std::optional(fence) : std::nullopt;
  resent_releases_before_ = nodes_.resent_releases();
  timer_.on_attempt();
  phase_ = Phase::voting;
  act_on_votes();
}

// The token is new each time, unless a claim with the last one may stand. The ticket stays the same, since it is the
// caller's place in the queue.
void Acquisition::make_bid() {
  if (!standing_.is_open()) {
    attempts_.draw_token();
  }
  Bid& bid = attempts_.bid();
  if (wait_.waits() && bid.ticket.empty()) {
    standing_.expect_turn();
    bid.ticket =
        dispatcher_.notices.ticket(waiter_number_, nodes_.rough_time(wait_.arrival()), bid.kind, bid.key_count());
  }
  if (bid.kind == Kind::permit) {
    permits_.fill(bid, parts_.leases.entropy);
  }
}

// A claim costs a node work for each of its keys, so a waiter for many asks only about the one that is in its way.
// After a notice it will probably be granted, so it saves that round trip unless its keys are very many.
bool Acquisition::is_enough_to_poll() const {
  const Bid& bid = attempts_.bid();
  const std::size_t most_claimed = timer_.has_notice() ? 16 : 2;
  return phase_ == Phase::waiting && bid.key_count() > most_claimed && !attempts_.touched().empty() &&
         (bid.kind == Kind::permit || reservation_.obstacle()) &&
         now() < std::min(wait_.until(), reservation_.next_change());
}

void Acquisition::poll(std::size_t name, NodeSet to) {
  Ballot ballot = attempts_.ballot_for(to);
  const Bid& whole = *ballot.bid;
  ballot.bid = std::make_shared<Bid>(Bid{.kind = whole.kind,
                                         .names = Names(whole.names.at(name)),
                                         .ticket = whole.ticket,
                                         .places = std::vector<int>(whole.kind == Kind::permit ? 1 : 0),
                                         .permits = whole.permits,
                                         .may_have_records = whole.may_have_records});
  start_round(command::Claim{.ballot = std::move(ballot), .waiting = waiting(), .is_poll = true}, to);
}

command::Waiting Acquisition::waiting() const {
  command::Waiting how = reservation_.waiting(attempts_.bid());
  how.rest = timer_.rest();
  if (line_ != nullptr) {
    how.callers = is_first_in_line() ? line_->size : 0;
  }
  return how;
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
  const Instant useless_at = attempts_.useless_at(round_->start);
  if (votes.granted() == Outcome::won && now() < useless_at) {
    grant(round_->start);
    return;
  }

  // Even if the round cannot be won, the pending voters may still tell `busy` from `unavailable`.
  bool is_open = votes.heard() == Outcome::pending && !round_->is_interrupted();
  Instant until = std::min(end_of_round(wait_.deadline()), useless_at);
  if (votes.heard() == Outcome::won) {
    // The pending voters may also decide whether records alone are in the way, and so whether the call stays.
    const bool may_stay = is_blocked_by_records(*round_) && !is_blocked_only_by_records(*round_) &&
                          (wait_.stay().is_for_records() || parts_.stays.meets_unwatched_record(*round_));
    // A far floor would be raised on every node for good, so votes that could avoid that get all the time there is.
    const bool awaits_floors = floor_to_beat(*round_, config().max_ttl).awaits_others;
    const Outcome goes_on =
        is_poll() ? votes.quorum().outcome(votes.said(Verdict::open), votes.pending()) : votes.granted();
    is_open = awaits_floors || may_stay || goes_on == Outcome::pending;
    until = awaits_floors ? until : std::min(until, wait_for_others_until());
  }

  if (is_open && now() < until) {
    wake_at(until);
  } else {
    retry_or_fail();
  }
}

void Acquisition::grant(Instant start) {
  attempts_.grant(start);
  parts_.outage.on_quorum();
  // One that was let in itself does not know which permits the others of its group are taking.
  if (const Kind kind = attempts_.bid().kind;
      kind != Kind::exclusive && was_first_in_line_ && line_ != nullptr && line_->size > 1) {
    line_->let_in_behind_first(kind == Kind::permit ? permits_left(*round_, parts_.leases.entropy)
                                                    : std::vector<int>());
  }
  finish();
}

void Acquisition::on_finished() {
  wait_.end();
  if (error && phase_ != Phase::asking_who_holds && !attempts_.touched().empty()) {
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
