#include "locks/claim_timer.hpp"

#include <algorithm>
#include <chrono>

#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

// If the holder dies, its lock is free one span after a waiter has seen its last renewal. So the first waiter claims
// just after each renewal is due, which is when the key has two thirds of the span left. If the renewal is late, the
// waiter waits as long again as it is overdue, which doubles the pause each time.
Duration time_until_renewal(const Round& round) {
  Duration soonest = RetryTimer::longest_poll;
  for (const auto& [node, vote] : round.claim_votes) {
    if (round.votes.said(Verdict::no).has(node) && vote.records.size() == 1 && vote.expires_in) {
      const Duration span = vote.records.front().span;
      const Duration until_due = *vote.expires_in - (span * 2 / 3);
      soonest = std::min(soonest, std::chrono::abs(until_due) + std::max<Duration>(span / 100, Millis(5)));
    }
  }
  return soonest;
}

}  // namespace

void ClaimTimer::on_attempt() {
  follows_release_ = false;
  timer_.on_attempt(nodes_.now());
}

void ClaimTimer::on_failure(const Round& round, Instant latest_poll, Entropy& entropy) {
  const Instant now = nodes_.now();
  const NodeSet queued = round.votes.said(Verdict::queued);
  is_first_in_queue_ = nodes_.quorum().is_met_by(round.votes.voted() - queued);
  // A waiter behind another one gets a notice when that one is done. The first in the queue may be behind another
  // library's holder, which sends none, so it polls sooner.
  const bool will_be_told = !queued.empty() && (round.sent - nodes_.listening()).empty();
  const Duration pause = jittered(will_be_told ? RetryTimer::longest_poll : back_off_, entropy);
  if (!will_be_told) {
    back_off_ = std::min<Duration>(2 * back_off_, RetryTimer::longest_poll);
  }
  const Instant vacant_at = after(now, time_until_vacant(round).value_or(Millis::max()));
  timer_.poll_at(std::min({now + pause, now + time_until_renewal(round), vacant_at, latest_poll}), now - round.start);
}

Instant ClaimTimer::due() const {
  return follows_release_ && is_first_in_queue_ ? std::max(nodes_.now(), timer_.allowed_at())
                                                : timer_.due(nodes_.quorum(), nodes_.now());
}

}  // namespace redlock::core
