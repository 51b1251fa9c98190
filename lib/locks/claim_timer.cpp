#include "locks/claim_timer.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <utility>

#include "base/rare_branch.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

// If the holder dies, its lock is free one span after a waiter has seen its last renewal. So the first waiter claims
// just after each renewal is due, which is when the key has two thirds of the span left. If the renewal is late, the
// waiter waits as long again as it is overdue, which doubles the pause each time.
Duration time_until_renewal(const Round& round) {
  Duration soonest = std::chrono::hours(1);
  for (const auto& [node, vote] : round.claim_votes) {
    if (round.votes.said(Verdict::no).has(node) && vote.records.size() == 1 && vote.expires_in) {
      const Duration span = vote.records.front().span;
      const Duration until_due = *vote.expires_in - (span * 2 / 3);
      soonest = std::min(soonest, std::chrono::abs(until_due) + std::max<Duration>(span / 100, Millis(5)));
    }
  }
  return soonest;
}

// The shortest of the lengths that the refusals give, which is 0 if the caller is first on any of those nodes.
std::size_t length_of_queue(const Round& round) {
  std::optional<std::size_t> shortest;
  for (const auto& [node, vote] : round.claim_votes) {
    if (round.votes.refused().has(node)) {
      shortest = std::min(shortest.value_or(vote.queue_length), vote.queue_length);
    }
  }
  return shortest.value_or(0);
}

}  // namespace

void ClaimTimer::on_attempt() {
  follows_release_ = has_turn_ = false;
  had_room_ = {};
  last_attempt_ = nodes_.now();
  timer_.on_attempt(nodes_.now());
}

// A node that had room already has no news. If waiters heeded it, they would take turns on a vacant minority, such as a
// node that has restarted, and each would wake the next for ever.
void ClaimTimer::on_notice(Node node) {
  if ((nodes_.trusted() - had_room_).has(node)) {
    timer_.on_notice(node, nodes_.now());
  }
}

void ClaimTimer::on_failure(const Round& round, Instant latest_poll, Entropy& entropy) {
  const Instant now = nodes_.now();
  const NodeSet queued = round.votes.said(Verdict::queued);
  is_first_in_queue_ = nodes_.quorum().is_met_by(round.votes.voted() - queued);
  // A waiter behind another one gets a notice when that one is done. The first in the queue may be behind another
  // library's holder, which sends none, so it polls sooner.
  const std::size_t length = length_of_queue(round);
  const bool will_be_told = (!queued.empty() || length > 0) && (round.sent - nodes_.listening()).empty();
  const bool polls_slowly = will_be_told || back_off_ >= RetryTimer::longest_poll;
  Duration pause = polls_slowly ? RetryTimer::until_poll(entropy) : jittered(back_off_, entropy);
  if (!polls_slowly) {
    back_off_ *= 2;
  }
  constexpr Millis per_waiter{25};
  const Millis fair_share =
      per_waiter * static_cast<Millis::rep>(std::min<std::size_t>(will_be_told ? length : 0, 100'000));
  const Millis told =
      std::exchange(rest_, std::clamp(fair_share - RetryTimer::longest_poll, Millis::zero(), longest_rest));
  if (const Millis rest = std::min(told, rest_); REDLOCK_RARE(rest > Millis::zero())) {
    pause += jittered(rest, entropy);
  }
  // A claim for a renewal also serves as a poll, even if it comes a little later than that would.
  if (const Duration renewal = time_until_renewal(round); renewal < (polls_slowly ? RetryTimer::longest_poll : pause)) {
    pause = renewal;
  }
  const Instant vacant_at = after(now, time_until_vacant(round).value_or(Millis::max()));
  timer_.poll_at(std::min({now + pause, vacant_at, latest_poll}), now - round.start);

  const NodeSet with_room = nodes_with_room(round);
  had_room_ = nodes_.quorum().is_met_by(with_room | round.votes.pending()) ? NodeSet{} : with_room;
}

Instant ClaimTimer::due() const {
  return has_turn_ || (follows_release_ && is_first_in_queue_) ? std::max(nodes_.now(), timer_.allowed_at())
                                                               : timer_.due(nodes_.quorum(), nodes_.now());
}

Instant ClaimTimer::due_without_polls() const {
  return has_turn_ ? due() : timer_.due_by_notices(nodes_.quorum(), nodes_.now());
}

}  // namespace redlock::core
