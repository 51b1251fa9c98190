#include "locks/acquisition.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"
#include "leases/release.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {

void Acquisition::begin() {
  LockCall::begin();
  context_->telemetry.on_acquire_began();
  if (waits()) {
    on_began_to_wait();
  }
}

void Acquisition::on_began_to_wait() {
  line_ = &context_->waiters.join(*this, attempt_->bid);
  waiter_number_ = context_->waiters.listen(*this);
}

void Acquisition::advance() {
  if (expiries_) {
    await_expiries();
  } else if (round_) {
    count_votes();
  } else if (const Instant due = next_attempt_at(); context_->now < due) {
    context_->scheduler.wake_at(*this, due);
  } else {
    try_to_attempt();
  }
}

// A floor that no fence can or need pass is a fault of that node, and not a vote.
void Acquisition::on_reply(Round& round, Node node, Reply&& reply) {
  if (reply.verdict == Verdict::low_fence && (!leaves_room(reply.number) || reply.number < round.command.fence)) {
    reply = {.verdict = Verdict::failed,
             .number = reply.number,
             .text = "its fence floor for this name cannot be passed: redlock doctor gives the remedy"};
  }
  Call::on_reply(round, node, std::move(reply));
}

void Acquisition::on_notice(Node node) {
  retry_timer_.on_notice(*context_, node);
  context_->scheduler.wake(*this);
}

// The nodes must still wake others if this caller is a reader, since several may enter at once. They must too if it has
// sent nothing, since it would then give up without a clean-up, which is what wakes the next waiter.
bool Acquisition::follow_release() {
  retry_timer_.on_release();
  context_->scheduler.wake(*this);
  return !round_ && attempt_->bid.kind == Kind::exclusive && !touched_.empty() &&
         context_->window.is_open(Lane::others) && retry_timer_.due(*context_) <= context_->now;
}

// Every caller makes a last attempt when its wait ends, so that its answer comes from the nodes.
Instant Acquisition::next_attempt_at() const {
  if (retry_at_once_ || !line_) {
    return context_->now;
  }
  if (&line_->callers.front() != this) {
    return wait_until_;
  }
  const Stalls::Pass pass = context_->stalls.pass_for(attempt_->bid, arrival_);
  return std::min({retry_timer_.due(*context_), wait_until_, pass.reservation == passed_ ? never : pass.from});
}

void Acquisition::try_to_attempt() {
  if (!can_ask_nodes()) {
    return;
  }
  // Only a fence needs the cluster time.
  const std::optional<NodeTime> time =
      is_fenced() ? context_->clock.surely(context_->roster.fit(), context_->now) : NodeTime{};
  if (!time) {
    wait_for_nodes_or_fail(true);
  } else if (enter_window(Lane::others, deadline_)) {
    attempt(is_fenced() ? std::max(*time, floor_ + 1) : 0);
  }
}

void Acquisition::attempt(NodeTime fence) {
  context_->begin_to_lock();
  make_bid();
  const Bid& bid = attempt_->bid;
  const bool plain = bid.kind == Kind::exclusive && bid.names.size() == 1 && bid.payload.empty() && !is_fenced() &&
                     !waits() && !needs_script_;
  const Stalls::Pass pass = plain ? Stalls::Pass{} : context_->stalls.pass_for(bid, arrival_);
  passed_ = context_->now >= pass.from ? pass.reservation : 0;
  send_attempt({.op = plain ? Op::set : Op::claim,
                .fence = fence,
                .passes = passed_,
                .has_successor = line_ != nullptr && line_->callers.has_several()},
               context_->able_to_lock());
  resent_releases_before_ = context_->resent_releases;
  retry_at_once_ = false;
  retry_timer_.on_attempt(*context_);
  count_votes();
}

void Acquisition::make_bid() {
  Context& context = *context_;
  draw_token();
  Bid& bid = attempt_->bid;
  if (waits() && bid.ticket.empty()) {
    const NodeTime arrival = context.clock.roughly(context.roster.fit(), arrival_);
    bid.ticket = context.tokens.ticket(arrival, bid.kind, waiter_number_, bid.key_count());
  }
  if (bid.kind == Kind::permit) {
    permits_.fill(bid, context.entropy);
  }
}

void Acquisition::count_votes() {
  Context& context = *context_;
  const NodeSet yes = round_->said(Verdict::yes);
  const NodeSet pending = round_->pending();
  if (context.is_quorum(yes) && context.now < useless_at()) {
    attempt_->fence = is_fenced() ? std::optional(round_->command.fence) : std::nullopt;
    Holding::grant(attempt_, context, round_->start, touched_);
    context.outage.on_quorum();
    if (passed_ != 0) {
      context.stalls.on_passed(attempt_->bid);
    }
    finish();
    return;
  }
  Instant until = std::min({round_->start + context.config.node_timeout, useless_at(), deadline_});
  bool undecided = false;
  if (context.is_quorum(round_->voted())) {
    const bool awaits_others = floor_to_beat(*round_, context.config.quorum(), context.config.max_ttl).awaits_others;
    // The other answers can also decide whether records alone are in the way, and so whether the call stays.
    const bool may_stay = is_blocked_by_records(*round_, context.config.quorum()) &&
                          !is_blocked_only_by_records(*round_, context.config.quorum()) &&
                          (stays_for_records() || Stay::meets_unwatched_record(context, *round_));
    undecided = awaits_others || may_stay || context.is_quorum(yes | pending);
    until = awaits_others ? until : std::min(until, wait_for_others_until());
  } else {
    // Even if the round cannot be won, the other answers may still tell `busy` from `unavailable`.
    undecided = context.is_quorum(round_->voted() | pending);
  }
  if (undecided && context.now < until) {
    context.scheduler.wake_at(*this, until);
  } else {
    retry_or_fail();
  }
}

void Acquisition::note_obstacles() {
  context_->stalls.on_refusal(*round_, arrival_);
  if (round_->command.op == Op::set) {
    context_->sweeper.look_at(attempt_->bid.names.front(),
                              round_->said(Verdict::no).empty() ? NodeSet{} : round_->sent);
  }
  if (round_->command.op == Op::claim && is_blocked_by_records(*round_, context_->config.quorum()) &&
      !std::exchange(was_blocked_by_record_, true)) {
    context_->telemetry.on_blocked_by_record();
  }
}

// Some refusals do not mean that the lock is taken.
bool Acquisition::prepare_instant_retry(bool voted) {
  const std::size_t quorum = context_->config.quorum();
  if (!voted) {
    const auto floor = shared_high_floor(*round_, quorum, context_->config.max_ttl);
    floor_ = std::max(floor_, floor.value_or(0));
    return floor.has_value();
  }
  if (const auto floor = floor_to_beat(*round_, quorum, context_->config.max_ttl).floor) {
    floor_ = std::max(floor_, *floor);
    return true;
  }
  if (round_->command.op == Op::set && is_blocked_by_records(*round_, quorum)) {
    needs_script_ = true;
    return true;
  }
  // The watch of those records has ended since the claim left, and their drop is on its way.
  if (is_blocked_only_by_records(*round_, quorum) && time_until_records_end(*round_, quorum) == Millis(1)) {
    return true;
  }
  if (attempt_->bid.kind == Kind::permit && permits_.choose_again(*round_, quorum, context_->entropy)) {
    return true;
  }
  // The attempt may have overtaken a release that had to be sent again.
  return context_->resent_releases != resent_releases_before_;
}

bool Acquisition::stay_for_records() {
  if (round_->said(Verdict::recorded).empty()) {
    return false;
  }
  const std::optional<Instant> end = stay().for_records(*context_, *round_);
  if (end) {
    stay_until(*end);
  }
  return end.has_value();
}

void Acquisition::retry_or_fail() {
  Context& context = *context_;
  const bool too_late = context.is_quorum(round_->said(Verdict::yes));
  const bool voted = context.is_quorum(round_->voted()) && !too_late;
  if (voted) {
    context.outage.on_quorum();
    note_obstacles();
  }
  retry_at_once_ = context.now < deadline_ && prepare_instant_retry(voted) && retry_timer_.allows_attempt(context.now);
  if (!retry_at_once_) {
    contended_ = contended_ || voted;
    const bool out_of_time = context.now >= wait_until_;
    if (voted && line_) {
      line_->was_taken = true;
    }
    if (voted && (out_of_time || stays_for_records()) && !stay_for_records()) {
      fail_as_busy();
      return;
    }
    if (!voted && context.now >= deadline_ && was_cut_short()) {
      give_up_for_lack_of_room();
      return;
    }
    if (!voted) {
      Error failure = too_late ? granted_too_late() : no_quorum(context, round_.get());
      if (out_of_time || failure.code() == Errc::misconfigured) {
        finish(std::move(failure));
        return;
      }
      context.outage.on_no_quorum(std::move(failure));
    }
    permits_ = {};
    retry_timer_.on_failure(context, *round_);
    waited_for_room_ = false;
  }
  give_back();
  leave_round();
  context.scheduler.wake(*this);
}

// A plain SET does not say what is in its way. If that may be no lease at all, the caller should know.
void Acquisition::fail_as_busy() {
  Context& context = *context_;
  const auto is_due_to = [&](Verdict verdict) {
    return is_explained_by(verdict, *round_, context.config.nodes.size(), context.config.quorum());
  };
  Error refusal = busy(context, *round_);
  const NodeSet foreign = round_->said(Verdict::foreign) & context.reachable();
  if (foreign.empty() || !is_due_to(Verdict::foreign)) {
    finish(is_due_to(Verdict::data) ? busy_with_data(refusal, *round_) : std::move(refusal));
    return;
  }
  error = std::move(refusal);
  clean_up_attempts(context);
  round_->owner = nullptr;
  expiries_ = context.send({.op = Op::read_expiry, .bid = Holding::bid_of(attempt_)}, foreign);
  expiries_->owner = this;
  // If only a minority is asked, all of it may freeze, and that must cost no time.
  if (context.is_quorum(context.all_nodes() - foreign)) {
    deadline_ = std::min(deadline_, context.now + std::max<Duration>(context.now - round_->start, scheduling_slack));
  }
  await_expiries();
}

// One key that expires shows that the name is a lock.
void Acquisition::await_expiries() {
  const bool may_be_data = expiries_->said(Verdict::no).empty();
  if (may_be_data && context_->now < deadline_ && !expiries_->pending().empty()) {
    context_->scheduler.wake_at(*this, deadline_);
  } else if (error && may_be_data && !expiries_->said(Verdict::data).empty()) {
    finish(busy_with_data(*error, *round_));
  } else {
    finish();
  }
}

void Acquisition::give_back() {
  // A script takes all or nothing, but of two plain commands either can succeed alone.
  const NodeSet untouched = round_->command.op == Op::claim ? round_->refused() : NodeSet{};
  clean_up(*context_, {.op = Op::release, .bid = Holding::bid_of(attempt_), .keep_waiting = waits()},
           (round_->sent - untouched) & context_->roster.connected());
}

// A waiter has had its answer from the nodes, even if its last attempt cannot be made.
void Acquisition::give_up_for_lack_of_room() {
  contended_ = contended_ || (line_ != nullptr && line_->was_taken);
  finish(contended_ ? busy_when_last_tried(attempt_->bid.names.front()) : no_room_in_time());
}

void Acquisition::on_finished(Context& context) {
  LockCall::on_finished(context);
  if (expiries_) {
    context.outbox.leave(std::move(expiries_));
  } else if (error && !touched_.empty()) {
    clean_up_attempts(context);
  }
  if (line_) {
    line_->was_taken = line_->was_taken || !error;
    context.waiters.stop_listening(waiter_number_);
    if (Acquisition* const next = context.waiters.leave(*this, *std::exchange(line_, nullptr))) {
      context.scheduler.wake(*next);
    }
  }
  report_acquire(context, contended_);
}

}  // namespace redlock::core
