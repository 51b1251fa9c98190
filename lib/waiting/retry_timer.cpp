#include "waiting/retry_timer.hpp"

#include <algorithm>

#include "engine/context.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

// A holder's lease is free one span after a waiter has seen its last renewal. So the first waiter claims just after
// each renewal is due, which the time that the key has left gives away. If that renewal is late, the pause doubles.
Duration time_until_renewal(const Round& round) {
  Duration soonest = RetryTimer::longest_poll;
  for (const auto& [node, reply] : round.details) {
    if (round.said(Verdict::no).has(node) && reply.records().size() == 1 && reply.key_time_left >= Millis::zero()) {
      const Duration span = reply.records().front().span;
      const Duration until_due = reply.key_time_left - (span * 2 / 3);
      soonest = std::min(soonest, std::chrono::abs(until_due) + std::max<Duration>(span / 100, Millis(5)));
    }
  }
  return soonest;
}

}  // namespace

void RetryTimer::on_attempt(const Context& context, Millis gap) {
  notices_ = {};
  follows_release_ = false;
  allowed_at_ = std::max(allowed_at_, context.now - ((longest_run - 1) * least_gap)) + gap;
}

void RetryTimer::on_notice(const Context& context, Node node) {
  if (notices_.empty()) {
    first_notice_at_ = context.now;
  }
  notices_.add(node);
}

void RetryTimer::on_failure(const Context& context, const Round& round) {
  round_trip_ = context.now - round.start;
  is_first_in_queue_ = context.is_quorum(round.voted() - round.said(Verdict::queued));
  // A waiter behind another one gets a notice when that one is done. The first in the queue may be behind a holder that
  // sends none, so it polls sooner.
  const bool will_be_told = !round.said(Verdict::queued).empty() && (round.sent - context.listening).empty();
  poll_at_ = context.now + context.jittered(will_be_told ? longest_poll : back_off_);
  if (!will_be_told) {
    back_off_ = std::min<Duration>(2 * back_off_, longest_poll);
  }
  if (!context.is_quorum(round.voted())) {
    poll_at_ = std::min(poll_at_, context.outage.next_ping());
  }
  poll_at_ = std::min(poll_at_, context.now + time_until_renewal(round));
  if (const auto vacant_in = time_until_vacant(round, context.config.quorum())) {
    poll_at_ = std::min(poll_at_, after(context.now, *vacant_in));
  }
}

Instant RetryTimer::due(const Context& context) const { return std::max(wanted_at(context), allowed_at_); }

Instant RetryTimer::wanted_at(const Context& context) const {
  if (context.is_quorum(notices_) || (follows_release_ && is_first_in_queue_)) {
    return context.now;
  }
  if (notices_.empty()) {
    return poll_at_;
  }
  // The other notices should be close behind, and the ticket has only 100 ms left.
  return std::min(poll_at_, first_notice_at_ + std::min<Duration>(Millis(1) + 2 * round_trip_, scheduling_slack));
}

}  // namespace redlock::core
