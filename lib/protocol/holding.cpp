#include "protocol/holding.hpp"

#include <algorithm>
#include <utility>

#include "protocol/renewal.hpp"

namespace redlock::protocol {
namespace {

// Renewals start on a grid, so that leases of about the same age share one wake-up and one batch.
constexpr int slots_per_interval = 256;

// From this many calls and leases on, renewing them all at once would hold up the client's other commands.
constexpr std::size_t crowd = 1000;

// Sooner than a third of the TTL if a wide stop margin would leave no time to retry.
Duration renewal_interval(const Config& config, const Terms& terms) {
  return std::min(Duration(terms.ttl) / 3, (config.validity(terms.ttl) - terms.stop_margin) / 2);
}

Duration slot_of(Duration interval) { return std::max(interval / slots_per_interval, Duration(1)); }

}  // namespace

Holding::Holding(Context& context, Id id, std::shared_ptr<const Bid> bid, const Terms& terms, NodeSet touched,
                 Instant start)
    : Machine(context, id),
      bid_(std::move(bid)),
      terms_(terms),
      touched_(touched),
      keys_last_until_(start + context.config.validity(terms.ttl)),
      hold_until_(after(context.now, terms.max_hold)) {
  schedule_renewal();
  // Leases taken in one burst would be renewed in one for ever. Early first renewals spread them out.
  if (terms.auto_renew && context.scheduler.size() > crowd) {
    const auto slots_early = static_cast<int>(id / 16 % (slots_per_interval * 7 / 8));
    renew_at_ -= slots_early * slot_of(renewal_interval(context.config, terms));
  }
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
  const Duration interval = renewal_interval(context_.config, terms_);
  renew_at_ = keys_last_until_ - context_.config.validity(terms_.ttl) + interval;
  renew_at_ -= renew_at_.time_since_epoch() % slot_of(interval);
}

}  // namespace redlock::protocol
