#include "leases/telemetry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"

namespace redlock::core {
namespace {

void observe(Histogram& histogram, std::chrono::duration<double> duration) {
  const auto range = std::ranges::lower_bound(Histogram::bounds, duration.count()) - Histogram::bounds.begin();
  ++histogram.counts[static_cast<std::size_t>(range)];
  histogram.sum += duration;
}

const char* explain(LossReason reason) {
  switch (reason) {
    case LossReason::expired:
      return "it was not renewed in time";
    case LossReason::taken:
      return "a quorum of nodes no longer had its key";
    case LossReason::max_hold:
      return "it reached max_hold";
    default:
      return "its client was closed";
  }
}

LogLevel level_of(const NodeStatus& status) {
  if (status.state == NodeState::misconfigured) {
    return LogLevel::error;
  }
  return status.reason.empty() ? LogLevel::info : LogLevel::warning;
}

std::string label_of(const Holding& lease) {
  const std::string& context = *lease.terms.context;
  return quoted(lease.bid.names.front()) + (context.empty() ? "" : " (context " + quoted(context) + ")");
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
  } else {
    ++stats_.acquired;
    ++stats_.held;
  }
  if (error) {
    emit(Event::Kind::acquire_failed, attempt, context_.now, waited, error);
  } else if (Event* const event = emit(Event::Kind::acquired, attempt, context_.now, waited)) {
    event->previous_token = previous_token;
  }
}

void Telemetry::on_renewal_failed(const Holding& lease, const Error& error) {
  ++stats_.renewal_failures;
  emit(Event::Kind::renewal_failed, lease, context_.now, context_.now - lease.granted_at, error);
  log(LogLevel::warning, fmt::format("a renewal of {} failed: {}", label_of(lease), error.message()));
}

void Telemetry::on_lost(const Holding& lease, LossReason reason) {
  REDLOCK_ASSERT(stats_.held > 0);
  --stats_.held;
  ++stats_.losses[reason];
  // A process that was paused notices late, and its lease has ended all the same.
  const Instant at = std::min(context_.now, lease.lost_at());
  if (Event* const event = emit(Event::Kind::lost, lease, at, context_.now - lease.granted_at)) {
    event->loss = reason;
  }
  log(LogLevel::error, fmt::format("the lease on {} was lost: {}", label_of(lease), explain(reason)));
}

void Telemetry::on_released(const Holding& lease, Instant at, bool in_time, const std::optional<Error>& error) {
  REDLOCK_ASSERT(!in_time || stats_.held > 0);
  stats_.held -= in_time ? 1U : 0U;
  observe(stats_.hold_time, at - lease.granted_at);
  emit(Event::Kind::released, lease, at, at - lease.granted_at, error);
  if (!error) {
    ++stats_.released;
    return;
  }
  ++stats_.release_failures[error->code()];
  if (in_time) {
    log(LogLevel::warning, fmt::format("the release of {} failed: {}", label_of(lease), error->message()));
  }
}

void Telemetry::on_detached(const Holding& handle, Duration validity, std::string_view previous_token) {
  if (Event* const event = emit(Event::Kind::detached, handle, context_.now, validity)) {
    event->previous_token = previous_token;
  }
}

void Telemetry::on_node_changed(const NodeStatus& status) {
  if (Event* const event = emit(Event::Kind::node_changed, context_.now)) {
    event->name = status.node;
  }
  log(level_of(status), fmt::format("node {} is {}{}{}", status.node, to_string(status.state),
                                    status.reason.empty() ? "" : ": ", status.reason));
}

void Telemetry::on_disagreement(std::string_view hosts, const std::string& reason) {
  if (Event* const event =
          emit(Event::Kind::disagreement, context_.now, {}, Error(Errc::misconfigured, reason + "."))) {
    event->name = hosts;
  }
  log(LogLevel::error, reason);
}

void Telemetry::count_disagreements(std::size_t count) {
  if (std::exchange(stats_.disagreements, count) > 0 && count == 0) {
    log(LogLevel::info, "the clients of these nodes agree again");
  }
}

Event* Telemetry::emit(Event::Kind kind, Instant at, Duration duration, const std::optional<Error>& error) {
  using std::chrono::duration_cast;
  using Clock = std::chrono::system_clock;
  if (!context_.config.wants_events) {
    return nullptr;
  }
  return &context_.turn.events.emplace_back(
      Event{.kind = kind,
            .duration = duration_cast<std::chrono::microseconds>(duration),
            .error = error,
            .time = Clock::time_point(duration_cast<Clock::duration>(context_.wall.read(at)))});
}

Event* Telemetry::emit(Event::Kind kind, const Holding& lease, Instant at, Duration duration,
                       const std::optional<Error>& error) {
  Event* const event = emit(kind, at, duration, error);
  if (event == nullptr) {
    return nullptr;
  }
  const Bid& bid = lease.bid;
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

void Telemetry::log(LogLevel level, std::string text) {
  if (context_.config.wants_log) {
    context_.turn.log.push_back({.level = level, .text = std::move(text)});
  }
}

}  // namespace redlock::core
