#include "leases/release.hpp"

#include <algorithm>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"
#include "leases/clean_up.hpp"
#include "leases/lease_keeper.hpp"

namespace redlock::core {

std::shared_ptr<Release> Release::of(const std::shared_ptr<Holding>& lease, Instant now) {
  const LeaseState::Release timing = lease->state.release(now);
  if (timing == LeaseState::Release::repeated) {
    return nullptr;
  }
  return std::make_shared<Release>(lease, now, timing == LeaseState::Release::in_time);
}

Release::Release(std::shared_ptr<Holding> lease, Instant at, bool in_time)
    : VoidCall(lease->keeper.dispatcher), in_time_(in_time), lease_(std::move(lease)), at_(at) {}

void Release::begin() {
  deadline_ = now() + config().node_timeout;
  was_held_ = lease_->end(in_time_);
}

Instant Release::deadline() const { return nodes_.allow_for_connecting(deadline_); }

void Release::advance() {
  if (phase_ == Phase::voting && REDLOCK_RARE(round_->is_interrupted() && now() < deadline())) {
    round_->is_withdrawn = is_repeated_ = true;
    leave_round();
    phase_ = Phase::waiting;
  }
  if (phase_ == Phase::waiting && !waits_for_connections(deadline()) && enter_window(Lane::leases, deadline())) {
    const bool has_successor = lease_->keeper.lines.on_release(lease_->bid);
    start_round(command::Release{.bid = Holding::bid_of(lease_), .has_successor = has_successor},
                nodes_.to_release(lease_->touched()));
    phase_ = Phase::voting;
  }
  if (phase_ == Phase::voting) {
    act_on_votes();
  }
}

// A release succeeds once a quorum has voted, either way, unless a quorum lacked the token.
void Release::act_on_votes() {
  const Outcome heard = round_->votes.heard();
  const Outcome missing = round_->votes.token_was_missing();
  const bool is_open = (heard == Outcome::won ? missing : heard) == Outcome::pending;
  const Instant until =
      std::min(end_of_round(deadline()), is_open && heard == Outcome::won ? wait_for_others_until() : never);

  if (is_open && now() < until) {
    wake_at(until);
  } else if (REDLOCK_RARE(missing == Outcome::won && was_held_ && is_repeated_)) {
    finish(release_unconfirmed());
  } else if (missing == Outcome::won || !was_held_) {
    finish(lease_lost());
  } else if (heard == Outcome::won) {
    finish();
  } else {
    finish(why_no_quorum());
  }
}

void Release::on_finished() {
  if (REDLOCK_RARE(phase_ == Phase::waiting)) {
    // The caller waits no longer, but the keys are still deleted.
    clean_up(dispatcher_, {.bid = Holding::bid_of(lease_)}, nodes_.to_release(lease_->touched()));
    error = was_held_ ? std::move(error) : lease_lost();
  }
  lease_->on_released(at_, in_time_, error);
}

}  // namespace redlock::core
