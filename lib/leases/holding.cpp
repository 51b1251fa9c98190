#include "leases/holding.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "base/rare_branch.hpp"
#include "leases/clean_up.hpp"
#include "leases/lease_keeper.hpp"
#include "leases/release.hpp"

namespace redlock::core {
namespace {

// Renewals start on a grid of slots, so that leases of about the same age share one wake-up and one batch.
constexpr int slots_per_interval = 256;

// From this many calls and leases on, renewing them all at once would hold up the client's other commands.
constexpr std::size_t many_leases = 1000;

// When first renewals are spread out, this many grants in a row still share a slot, and so a batch.
constexpr std::size_t grants_per_slot = 16;

// A first renewal is brought forward by at most this many slots, which leaves an eighth of the interval after its
// grant.
constexpr std::size_t early_slots = slots_per_interval * 7 / 8;

// This is less than a third of the TTL if a wide stop margin would otherwise leave no time to retry.
Duration renewal_interval(const Config& config, const Terms& terms) {
  return std::min(Duration(terms.ttl) / 3, (config.validity(terms.ttl) - terms.stop_margin) / 2);
}

Duration slot_of(Duration interval) { return std::max(interval / slots_per_interval, Duration(1)); }

}  // namespace

Ballot Holding::next_ballot(const std::shared_ptr<Holding>& lease, Millis ttl) {
  const Clock& clock = lease->keeper.dispatcher.clock;
  lease->promised_until_ = std::max(lease->promised_until_, clock.now() + ttl);
  const Millis span = std::chrono::ceil<Millis>(lease->promised_until_ - clock.now());
  lease->keeper.sweeper.on_promise(span);
  const WallTime due = clock.wall_millis() + Sweeper::overdue_after(span).count();
  return {.bid = bid_of(lease), .ttl = ttl, .promise = {.version = ++lease->version_, .span = span, .due = due}};
}

void Holding::grant(const std::shared_ptr<Holding>& lease, Instant start, NodeSet touched) {
  LeaseKeeper& keeper = lease->keeper;
  NodeGroup& nodes = keeper.dispatcher.nodes;
  const Terms& terms = lease->terms;
  nodes.on_granted();
  lease->phase_ = Phase::held;
  lease->granted_at = nodes.now();
  lease->touched_ = touched;
  lease->keys_last_until_ = start + nodes.config().validity(terms.ttl);
  REDLOCK_ASSERT(nodes.now() < lease->lost_at());
  lease->state.grant(lease->valid_until(), terms.stop_margin);
  keeper.dispatcher.scheduler.start(lease);
  lease->schedule_renewal();

  // Leases that were taken in one burst would be renewed in one for ever. Early first renewals spread them out.
  if (terms.auto_renew && keeper.dispatcher.scheduler.size() > many_leases) {
    const auto slots_early = static_cast<int>(keeper.granted / grants_per_slot % early_slots);
    lease->renew_at_ -= slots_early * slot_of(renewal_interval(nodes.config(), terms));
  }
  ++keeper.granted;
  ++keeper.held;
}

void Holding::advance() {
  Dispatcher& dispatcher = keeper.dispatcher;
  if (still_held() && phase_ == Phase::held && dispatcher.clock.now() >= renew_at_) {
    phase_ = Phase::renewing;
    keeper.renewer.add(share());
  }
  switch (phase_) {
    case Phase::held:
      dispatcher.scheduler.wake_at(*this, std::min(lost_at(), renew_at_));
      break;
    case Phase::renewing:
      dispatcher.scheduler.wake_at(*this, lost_at());
      break;
    case Phase::lost:
      clean_up_once_run_out();
      break;
    case Phase::attempt:
    case Phase::cleaned_up:
      break;
  }
}

// The holder's work may be winding down until the time that the nodes have promised is over. After that the records
// protect nobody, and would only make the next caller watch them. The drift is added so that `lost()` fires before the
// release even if there is no stop margin.
void Holding::clean_up_once_run_out() {
  Dispatcher& dispatcher = keeper.dispatcher;
  if (const Instant end = keys_last_until_ + dispatcher.nodes.config().drift(terms.ttl); dispatcher.clock.now() < end) {
    dispatcher.scheduler.wake_at(*this, end);
    return;
  }
  phase_ = Phase::cleaned_up;
  if (bid.may_have_records) {
    clean_up(dispatcher, {.bid = bid_of(share())}, dispatcher.nodes.to_release(touched_));
  }
}

void Holding::close() {
  Dispatcher& dispatcher = keeper.dispatcher;
  // If the lease has not reached its caller yet, nobody works under it, so its keys need not wait out their TTL.
  if (REDLOCK_RARE(state.claim())) {
    dispatcher.scheduler.start(Release::of(share(), dispatcher.clock.now()));
  } else {
    lose(LossReason::closed);
    dispatcher.scheduler.retire(*this);
  }
}

bool Holding::still_held() {
  if (!is_running()) {
    return false;
  }
  if (keeper.dispatcher.clock.now() >= lost_at()) {
    lose(lost_at() == after(granted_at, terms.max_hold) ? LossReason::max_hold : LossReason::expired);
  }
  return !loss_;
}

bool Holding::end(bool in_time) {
  REDLOCK_ASSERT(is_running() && state.is_released());
  // The holder's thread may have seen the lease run out just before a renewal came in. That answer must stand.
  if (still_held() && !in_time) {
    lose(LossReason::expired);
  }
  const bool was_held = still_held();
  keeper.dispatcher.scheduler.retire(*this);
  return was_held;
}

// A lease that was not released in time has been counted out by its loss.
void Holding::on_released(Instant at, bool in_time, const std::optional<Error>& error) {
  REDLOCK_ASSERT(!in_time || keeper.held > 0);
  keeper.held -= in_time ? 1U : 0U;
  keeper.telemetry.on_released(*this, at, in_time, error);
}

void Holding::lose(LossReason reason) {
  if (loss_) {
    return;
  }
  loss_ = reason;
  phase_ = Phase::lost;
  keeper.dispatcher.scheduler.wake(*this);
  if (state.lose()) {
    REDLOCK_ASSERT(keeper.held > 0);
    --keeper.held;
    keeper.signals.emplace_back(self(), &state);
    keeper.telemetry.on_lost(*this, reason);
  }
}

Instant Holding::valid_until() const {
  return std::min(keys_last_until_, after(after(granted_at, terms.max_hold), terms.stop_margin));
}

bool Holding::on_renewed(Instant start, Millis ttl) {
  const NodeGroup& nodes = keeper.dispatcher.nodes;
  REDLOCK_ASSERT(!loss_ && start <= nodes.now() && nodes.now() < lost_at());
  keys_last_until_ = std::max(keys_last_until_, start + nodes.config().validity(ttl));
  if (!state.renew(valid_until())) {
    if (state.lose()) {
      lose(LossReason::expired);
    }
    return false;
  }
  failed_renewals_ = 0;
  schedule_renewal();
  keeper.telemetry.on_renewed();
  keeper.dispatcher.scheduler.wake(*this);
  return true;
}

// After a failure the next try comes in a hundredth of the ttl. That pause doubles, up to a tenth.
void Holding::on_automatic_renewal_ended(bool renewed) {
  phase_ = phase_ == Phase::renewing ? Phase::held : phase_;
  if (!renewed) {
    const Duration ttl = terms.ttl;
    const Duration pause = std::min(ttl / 100 * (1 << failed_renewals_), ttl / 10);
    renew_at_ = keeper.dispatcher.clock.now() + jittered(pause, keeper.entropy);
    failed_renewals_ = std::min<std::uint8_t>(failed_renewals_ + 1, 4);
  }
  keeper.dispatcher.scheduler.wake(*this);
}

void Holding::schedule_renewal() {
  if (!terms.auto_renew) {
    return;
  }
  const Config& config = keeper.dispatcher.nodes.config();
  const Duration interval = renewal_interval(config, terms);
  renew_at_ = keys_last_until_ - config.validity(terms.ttl) + interval;
  renew_at_ -= renew_at_.time_since_epoch() % slot_of(interval);
}

}  // namespace redlock::core
