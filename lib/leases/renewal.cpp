#include "leases/renewal.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"
#include "leases/lease_keeper.hpp"

namespace redlock::core {

Renewal::Renewal(std::shared_ptr<Holding> lease, Millis ttl, Origin origin)
    : VoidCall(lease->keeper.dispatcher), origin_(origin), lease_(std::move(lease)), ttl_(ttl) {}

Instant Renewal::deadline() const { return nodes_.allow_for_connecting(deadline_); }

void Renewal::advance() {
  if (origin_ == Origin::caller && round_ && REDLOCK_RARE(round_->is_interrupted() && now() < deadline())) {
    leave_round();
    phase_ = Phase::waiting;
  }
  if (!lease_->still_held()) {
    finish(lease_lost());
  } else if (phase_ == Phase::waiting) {
    try_to_send();
  } else {
    act_on_votes();
  }
}

// An automatic renewal has found its room already, in the window of the `Renewer`.
void Renewal::try_to_send() {
  if (origin_ == Origin::caller && waits_for_connections(std::min(deadline(), lease_->lost_at()))) {
    return;
  }
  if (!nodes_.can_vote()) {
    fail(no_quorum(nodes_));
  } else if (origin_ == Origin::renewer || enter_window(Lane::leases, deadline())) {
    start_round(command::Renew{.ballot = Holding::next_ballot(lease_, ttl_), .origin = origin_}, nodes_.reachable());
    lease_->touch(round_->sent);
    phase_ = Phase::voting;
    act_on_votes();
  }
}

void Renewal::act_on_votes() {
  const Votes& votes = round_->votes;
  if (REDLOCK_RARE(votes.token_was_missing() == Outcome::won)) {
    lease_->lose(LossReason::taken);
    finish(lease_lost());
    return;
  }
  // Even when a quorum has the token, the other voters could still show that a quorum lacked it before. They are waited
  // for, but only for half the time that the lease has left.
  const bool is_kept = votes.token_is_kept() == Outcome::won;
  const Instant lost_at = lease_->lost_at();
  const Instant until =
      std::min(end_of_round(deadline()), is_kept ? round_->start + ((lost_at - round_->start) / 2) : lost_at);

  if (now() < until && votes.token_is_in_doubt()) {
    wake_at(until);
  } else if (is_kept) {
    finish(lease_->on_renewed(round_->start, ttl_) ? std::nullopt : std::optional(lease_lost()));
  } else if (REDLOCK_RARE(votes.heard() == Outcome::won)) {
    fail(renewal_outvoted(nodes_, *round_));
  } else if (REDLOCK_RARE(was_cut_short())) {
    give_up_for_lack_of_room();
  } else {
    fail(no_quorum(nodes_, round_.get()));
  }
}

void Renewal::fail(Error failure) {
  lease_->keeper.telemetry.on_renewal_failed(*lease_, failure);
  finish(std::move(failure));
}

void Renewal::on_finished() {
  if (origin_ == Origin::renewer && lease_->is_running()) {
    lease_->on_automatic_renewal_ended(!error);
  }
}

}  // namespace redlock::core
