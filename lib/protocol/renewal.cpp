#include "protocol/renewal.hpp"

#include <algorithm>
#include <utility>

#include "protocol/explain.hpp"
#include "protocol/holding.hpp"

namespace redlock::protocol {

void Renewal::advance() {
  Holding* const lease = held_lease();
  if (!lease) {
    finish(nullptr, tl::unexpected(lease_lost()));
    return;
  }
  if (!round_) {
    if (!context_.is_quorum(context_.voters())) {
      fail(*lease);
      return;
    }
    start_round({.op = Op::renew, .bid = lease->bid(), .ttl = ttl_}, context_.reachable());
    lease->touch(round_->sent);
  }
  count_votes(*lease);
}

void Renewal::close() { finish(nullptr, tl::unexpected(client_closed())); }

Holding* Renewal::held_lease() const {
  auto* const lease = context_.scheduler.find<Holding>(lease_);
  return lease && lease->still_held() ? lease : nullptr;
}

void Renewal::count_votes(Holding& lease) {
  const NodeSet had = round_->said(Verdict::yes);
  const NodeSet has = had | round_->said(Verdict::restored);
  const NodeSet lacked = round_->voted() - had;
  const NodeSet pending = round_->pending();
  if (context_.is_quorum(lacked)) {
    lease.lose(LossReason::taken);
    finish(nullptr, tl::unexpected(lease_lost()));
    return;
  }

  // With no quorum that lacked the token, a quorum that has it includes a node that had it.
  const bool enough = context_.is_quorum(has);
  const bool may_be_denied = context_.is_quorum(lacked | pending);
  const Instant timeout = round_->start + context_.config.node_timeout;
  const Instant until =
      std::min(timeout, enough ? round_->start + ((lease.lost_at() - round_->start) / 2) : lease.lost_at());
  if (context_.now < until && (may_be_denied || (!enough && context_.is_quorum(has | pending)))) {
    context_.scheduler.wake_at(*this, until);
  } else if (enough) {
    lease.on_renewed(round_->start, ttl_);
    finish(&lease, {});
  } else {
    fail(lease);
  }
}

void Renewal::fail(Holding& lease) {
  Error error = round_ && context_.is_quorum(round_->voted()) ? renewal_outvoted(context_, *round_)
                                                              : no_quorum(context_, round_.get());
  context_.actions.emplace_back(RenewalFailed{.lease = lease_, .error = error});
  finish(&lease, tl::unexpected(std::move(error)));
}

void Renewal::finish(Holding* lease, Result<void> result) {
  if (whom_ == For::caller) {
    context_.actions.emplace_back(Finished{.call = id(), .result = std::move(result)});
  } else if (lease) {
    lease->on_watchdog_done(result.has_value());
  }
  context_.scheduler.retire(*this);
}

}  // namespace redlock::protocol
