#include "leases/telemetry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "leases/holding.hpp"

namespace redlock::core {
namespace {

void observe(Histogram& histogram, std::chrono::duration<double> duration) {
  const auto range = std::ranges::lower_bound(Histogram::bounds, duration.count()) - Histogram::bounds.begin();
  ++histogram.counts[static_cast<std::size_t>(range)];
  histogram.sum += duration;
}

// In the order of `LossReason`.
constexpr std::array loss_causes{"it was not renewed in time", "a quorum of nodes no longer had its key",
                                 "it reached max_hold", "its client was closed"};

std::string label_of(const Holding& lease) {
  const std::string& context = *lease.terms.context;
  return core::quoted(lease.bid.names.front()) + (context.empty() ? "" : " (context " + core::quoted(context) + ")");
}

}  // namespace

void Telemetry::on_acquire_ended(const Holding& attempt, Duration waited, const std::optional<Error>& error,
                                 bool contended, std::string_view previous_token) {
  REDLOCK_ASSERT(stats_.waiting > 0);
  --stats_.waiting;
  stats_.contended += contended ? 1U : 0U;
  observe(stats_.wait_time, waited);
  if (error) {
    ++stats_.acquire_failures[error->code()];
    emit(Event::Kind::acquire_failed, attempt, clock_.now(), waited, error);
  } else if (Event* const event = emit(Event::Kind::acquired, attempt, clock_.now(), waited)) {
    event->previous_token = previous_token;
  }
}

void Telemetry::on_renewal_failed(const Holding& lease, const Error& error) {
  ++stats_.renewal_failures;
  emit(Event::Kind::renewal_failed, lease, clock_.now(), clock_.now() - lease.granted_at, error);
  journal_.log(LogLevel::warning, fmt::format("a renewal of {} failed: {}", label_of(lease), error.message()));
}

void Telemetry::on_lost(const Holding& lease, LossReason reason) {
  ++stats_.losses[reason];
  // A process that was paused notices the loss late, so the event is dated when the lease really ended.
  const Instant at = std::min(clock_.now(), lease.lost_at());
  if (Event* const event = emit(Event::Kind::lost, lease, at, clock_.now() - lease.granted_at)) {
    event->loss = reason;
  }
  const char* const cause = loss_causes.at(static_cast<std::size_t>(reason));
  journal_.log(LogLevel::error, fmt::format("the lease on {} was lost: {}", label_of(lease), cause));
}

void Telemetry::on_released(const Holding& lease, Instant at, bool in_time, const std::optional<Error>& error) {
  observe(stats_.hold_time, at - lease.granted_at);
  emit(Event::Kind::released, lease, at, at - lease.granted_at, error);
  if (!error) {
    ++stats_.released;
    return;
  }
  ++stats_.release_failures[error->code()];
  if (in_time) {
    journal_.log(LogLevel::warning, fmt::format("the release of {} failed: {}", label_of(lease), error->message()));
  }
}

void Telemetry::on_detached(const Holding& handle, Duration validity, std::string_view previous_token) {
  if (Event* const event = emit(Event::Kind::detached, handle, clock_.now(), validity)) {
    event->previous_token = previous_token;
  }
}

Event* Telemetry::emit(Event::Kind kind, const Holding& lease, Instant at, Duration duration,
                       const std::optional<Error>& error) {
  Event* const event = journal_.add_event(kind, at);
  if (event == nullptr) {
    return nullptr;
  }
  const Bid& bid = lease.bid;
  event->duration = std::chrono::duration_cast<std::chrono::microseconds>(duration);
  event->error = error;
  event->names.assign(bid.names.begin(), bid.names.end());
  event->name = event->names.empty() ? "" : event->names.front();
  event->lock_kind = bid.kind;
  event->context = *lease.terms.context;
  if (kind != Event::Kind::acquire_failed) {
    event->token = bid.token;
    event->fence = lease.fence;
    event->permits = *bid.places;
  }
  return event;
}

}  // namespace redlock::core
