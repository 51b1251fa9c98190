#include "leases/holding.hpp"

#include <algorithm>
#include <utility>

#include "engine/context.hpp"
#include "leases/release.hpp"

namespace redlock::core {
namespace {

// Renewals start on a grid, so that leases of about the same age share one wake-up and one batch.
constexpr int slots_per_interval = 256;

// From this many calls and leases on, renewing them all at once would hold up the client's other commands.
constexpr std::size_t many_leases = 1000;

// So many grants in a row share a slot for their first renewal, and so a batch.
constexpr std::size_t grants_per_slot = 16;

// A first renewal that is brought forward still leaves an eighth of the interval after its grant.
constexpr std::size_t early_slots = slots_per_interval * 7 / 8;

// This is less than a third of the TTL if a wide stop margin would otherwise leave no time to retry.
Duration renewal_interval(const Config& config, const Terms& terms) {
  return std::min(Duration(terms.ttl) / 3, (config.validity(terms.ttl) - terms.stop_margin) / 2);
}

Duration slot_of(Duration interval) { return std::max(interval / slots_per_interval, Duration(1)); }

}  // namespace

std::shared_ptr<Release> Holding::release(const std::shared_ptr<Holding>& lease, Instant now) {
  const LeaseState::Release timing = lease->state.release(now);
  if (timing == LeaseState::Release::repeated) {
    return nullptr;
  }
  return std::make_shared<Release>(lease, now, timing == LeaseState::Release::in_time);
}

Promise Holding::promise(const Context& context, Millis ttl) {
  promised_until_ = std::max(promised_until_, context.now + ttl);
  const Millis span = std::chrono::ceil<Millis>(promised_until_ - context.now);
  return {.version = ++version_,
          .span = span,
          .due = context.wall.millis(context.now) + Sweeper::overdue_after(span).count()};
}

void Holding::grant(const std::shared_ptr<Holding>& lease, Context& context, Instant start, NodeSet touched) {
  const Terms& terms = lease->terms;
  context.has_been_granted = true;
  lease->granted_at = context.now;
  lease->touched_ = touched;
  lease->keys_last_until_ = start + context.config.validity(terms.ttl);
  REDLOCK_ASSERT(context.now < lease->lost_at());
  lease->state.grant(lease->valid_until(), terms.stop_margin);
  context.scheduler.start(lease);
  lease->schedule_renewal();
  // Leases that were taken in one burst would be renewed in one for ever. Early first renewals spread them out.
  if (terms.auto_renew && context.scheduler.size() > many_leases) {
    const auto slots_early = static_cast<int>(context.telemetry.stats().acquired / grants_per_slot % early_slots);
    lease->renew_at_ -= slots_early * slot_of(renewal_interval(context.config, terms));
  }
}

void Holding::advance() {
  if (!still_held()) {
    clean_up_once_run_out();
    return;
  }
  if (!renewing_ && context_->now >= renew_at_) {
    renewing_ = true;
    context_->watchdog.add(share());
  }
  context_->scheduler.wake_at(*this, renewing_ ? lost_at() : std::min(lost_at(), renew_at_));
}

// Until the time that the nodes have promised is over, the holder's work may be winding down. After that its records
// protect nobody, and the next caller would have to watch them. The drift gives `lost()` a lead even with no margin.
void Holding::clean_up_once_run_out() {
  if (const Instant end = keys_last_until_ + context_->config.drift(terms.ttl); context_->now < end) {
    context_->scheduler.wake_at(*this, end);
  } else if (bid.may_have_records && !std::exchange(has_cleaned_up_, true)) {
    clean_up(*context_, {.op = Op::release, .bid = bid_of(share())}, context_->to_release(touched_));
  }
}

void Holding::close() {
  // Nobody works under a lease that has not been handed over, so its keys need not wait out their TTL.
  if (state.claim()) {
    context_->scheduler.start(release(share(), context_->now));
  } else {
    lose(LossReason::closed);
    context_->scheduler.retire(*this);
  }
}

bool Holding::still_held() {
  if (!is_running()) {
    return false;
  }
  if (context_->now >= lost_at()) {
    lose(lost_at() == after(granted_at, terms.max_hold) ? LossReason::max_hold : LossReason::expired);
  }
  return !loss_;
}

bool Holding::end(bool in_time) {
  REDLOCK_ASSERT(is_running() && state.is_released());
  // The holder may have seen the lease run out just before a renewal came in, and has then been told so.
  if (still_held() && !in_time) {
    lose(LossReason::expired);
  }
  const bool was_held = still_held();
  context_->scheduler.retire(*this);
  return was_held;
}

void Holding::lose(LossReason reason) {
  if (loss_) {
    return;
  }
  loss_ = reason;
  context_->scheduler.wake(*this);
  if (state.lose()) {
    context_->turn.losses.emplace_back(self(), &state);
    context_->telemetry.on_lost(*this, reason);
  }
}

Instant Holding::valid_until() const {
  return std::min(keys_last_until_, after(after(granted_at, terms.max_hold), terms.stop_margin));
}

bool Holding::on_renewed(Instant start, Millis ttl) {
  REDLOCK_ASSERT(!loss_ && start <= context_->now && context_->now < lost_at());
  keys_last_until_ = std::max(keys_last_until_, start + context_->config.validity(ttl));
  if (!state.renew(valid_until())) {
    if (state.lose()) {
      lose(LossReason::expired);
    }
    return false;
  }
  failed_renewals_ = 0;
  schedule_renewal();
  context_->telemetry.on_renewed();
  context_->scheduler.wake(*this);
  return true;
}

void Holding::on_watchdog_done(bool renewed) {
  renewing_ = false;
  if (!renewed) {
    const Duration ttl = terms.ttl;
    renew_at_ = context_->now + context_->jittered(std::min(ttl / 100 * (1 << failed_renewals_), ttl / 10));
    failed_renewals_ = std::min<std::uint8_t>(failed_renewals_ + 1, 4);
  }
  context_->scheduler.wake(*this);
}

void Holding::schedule_renewal() {
  if (!terms.auto_renew) {
    return;
  }
  const Duration interval = renewal_interval(context_->config, terms);
  renew_at_ = keys_last_until_ - context_->config.validity(terms.ttl) + interval;
  renew_at_ -= renew_at_.time_since_epoch() % slot_of(interval);
}

}  // namespace redlock::core
