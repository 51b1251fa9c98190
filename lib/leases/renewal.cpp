#include "leases/renewal.hpp"

#include <algorithm>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"
#include "protocol/votes.hpp"

namespace redlock::core {

void Renewal::begin() { deadline_ = context_->now + context_->config.node_timeout; }

void Renewal::advance() {
  if (!lease_->still_held()) {
    finish(lease_lost());
  } else if (round_) {
    count_votes();
  } else {
    try_to_send();
  }
}

bool Renewal::may_resend() { return lease_->still_held(); }

void Renewal::try_to_send() {
  if (!context_->is_quorum(context_->voters())) {
    fail(no_quorum(*context_, nullptr));
  } else if (origin_ == Origin::watchdog || enter_window(Lane::leases, deadline_)) {
    start_round({.op = Op::renew,
                 .bid = Holding::bid_of(lease_),
                 .ttl = ttl_,
                 .origin = origin_,
                 .promise = lease_->promise(*context_, ttl_)},
                context_->reachable());
    lease_->touch(round_->sent);
    count_votes();
  }
}

void Renewal::count_votes() {
  Context& context = *context_;
  const TokenVotes votes(*round_, context.config.quorum());
  if (votes.is_denied) {
    lease_->lose(LossReason::taken);
    finish(lease_lost());
    return;
  }

  const Instant lost_at = lease_->lost_at();
  const Instant until =
      std::min(deadline_, votes.is_enough ? round_->start + ((lost_at - round_->start) / 2) : lost_at);
  if (context.now < until && votes.may_change) {
    context.scheduler.wake_at(*this, until);
  } else if (votes.is_enough) {
    finish(lease_->on_renewed(round_->start, ttl_) ? std::nullopt : std::optional(lease_lost()));
  } else if (context.is_quorum(round_->voted())) {
    fail(renewal_outvoted(context, *round_));
  } else if (was_cut_short()) {
    give_up_for_lack_of_room();
  } else {
    fail(no_quorum(context, round_.get()));
  }
}

void Renewal::fail(Error failure) {
  context_->telemetry.on_renewal_failed(*lease_, failure);
  finish(std::move(failure));
}

void Renewal::on_finished(Context& /*context*/) {
  if (origin_ == Origin::watchdog && lease_->is_running()) {
    lease_->on_watchdog_done(!error);
  }
}

}  // namespace redlock::core
