#include "protocol/holding.hpp"

#include <algorithm>
#include <utility>

#include "protocol/renewal.hpp"

namespace redlock::protocol {

Holding::Holding(Context& context, Id id, std::shared_ptr<const Bid> bid, const Terms& terms, NodeSet touched,
                 Instant start)
    : Machine(context, id),
      bid_(std::move(bid)),
      terms_(terms),
      touched_(touched),
      keys_last_until_(start + context.config.validity(terms.ttl)),
      hold_until_(after(context.now, terms.max_hold)) {
  schedule_renewal();
}

void Holding::advance() {
  if (!still_held()) {
    return;
  }
  if (!renewing_ && context_.now >= renew_at_) {
    renewing_ = true;
    context_.scheduler.start<Renewal>(context_, context_.scheduler.internal_id(), id(), terms_.ttl,
                                      Renewal::For::watchdog);
  }
  context_.scheduler.wake_at(*this, renewing_ ? lost_at() : std::min(lost_at(), renew_at_));
}

void Holding::close() {
  lose(LossReason::closed);
  context_.scheduler.retire(*this);
}

bool Holding::still_held() {
  if (context_.now >= lost_at()) {
    lose(lost_at() == hold_until_ ? LossReason::max_hold : LossReason::expired);
  }
  return !lost_;
}

void Holding::lose(LossReason reason) {
  if (!std::exchange(lost_, true)) {
    context_.scheduler.wake_at(*this, never);
    context_.actions.emplace_back(Lost{.lease = id(), .reason = reason});
  }
}

Instant Holding::valid_until() const { return std::min(keys_last_until_, after(hold_until_, terms_.stop_margin)); }

void Holding::on_renewed(Instant start, Millis ttl) {
  keys_last_until_ = std::max(keys_last_until_, start + context_.config.validity(ttl));
  back_off_ = {};
  schedule_renewal();
  context_.actions.emplace_back(Renewed{.lease = id(), .valid_until = valid_until()});
  context_.scheduler.nudge(*this);
}

void Holding::on_watchdog_done(bool renewed) {
  renewing_ = false;
  if (!renewed) {
    const Duration ttl = terms_.ttl;
    back_off_ = std::clamp<Duration>(2 * back_off_, ttl / 100, ttl / 10);
    renew_at_ = context_.now + context_.jittered(back_off_);
  }
  context_.scheduler.nudge(*this);
}

void Holding::schedule_renewal() {
  if (!terms_.auto_renew) {
    return;
  }
  const Duration ttl = terms_.ttl;
  const Duration validity = context_.config.validity(terms_.ttl);
  // Sooner than a third of the TTL if a wide stop margin would leave no time to retry.
  const Duration interval = std::min(ttl / 3, (validity - terms_.stop_margin) / 2);
  renew_at_ = keys_last_until_ - validity + interval;
  // Rounded down, so that leases of about the same age share one wake-up and one batch.
  renew_at_ -= renew_at_.time_since_epoch() % std::max(interval / 32, Duration(1));
}

}  // namespace redlock::protocol
