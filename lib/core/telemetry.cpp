#include "core/telemetry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/assert.hpp"
#include "core/explain.hpp"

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

}  // namespace

void Telemetry::on_acquire_ended(std::string_view name, Duration waited, const std::optional<Error>& error,
                                 bool contended) {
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
  emit(error ? Event::Kind::acquire_failed : Event::Kind::acquired, name, waited, error);
}

void Telemetry::on_renewal_failed(std::string_view name, Duration held, const Error& error) {
  ++stats_.renewal_failures;
  emit(Event::Kind::renewal_failed, name, held, error);
  log(LogLevel::warning, fmt::format("a renewal of {} failed: {}", quoted(name), error.message()));
}

void Telemetry::on_lost(std::string_view name, Duration held, LossReason reason) {
  REDLOCK_ASSERT(stats_.held > 0);
  --stats_.held;
  ++stats_.losses[reason];
  emit(Event::Kind::lost, name, held, {}, reason);
  log(LogLevel::error, fmt::format("the lease on {} was lost: {}", quoted(name), explain(reason)));
}

void Telemetry::on_released(std::string_view name, Duration held, bool in_time, const std::optional<Error>& error) {
  REDLOCK_ASSERT(!in_time || stats_.held > 0);
  stats_.held -= in_time ? 1U : 0U;
  observe(stats_.hold_time, held);
  emit(Event::Kind::released, name, held, error);
  if (!error) {
    ++stats_.released;
    return;
  }
  ++stats_.release_failures[error->code()];
  if (in_time) {
    log(LogLevel::warning, fmt::format("the release of {} failed: {}", quoted(name), error->message()));
  }
}

void Telemetry::on_node_changed(const NodeStatus& status) {
  emit(Event::Kind::node_changed, status.node, {});
  log(level_of(status), fmt::format("node {} is {}{}{}", status.node, to_string(status.state),
                                    status.reason.empty() ? "" : ": ", status.reason));
}

void Telemetry::on_disagreement(std::string_view hosts, const std::string& reason) {
  emit(Event::Kind::disagreement, hosts, {}, Error(Errc::misconfigured, reason + "."));
  log(LogLevel::error, reason);
}

void Telemetry::count_disagreements(std::size_t count) {
  if (std::exchange(stats_.disagreements, count) > 0 && count == 0) {
    log(LogLevel::info, "the clients of these nodes agree again");
  }
}

void Telemetry::emit(Event::Kind kind, std::string_view name, Duration duration, const std::optional<Error>& error,
                     std::optional<LossReason> loss) {
  if (config_.wants_events) {
    turn_.events.push_back({.kind = kind,
                            .name = std::string(name),
                            .duration = std::chrono::duration_cast<std::chrono::microseconds>(duration),
                            .error = error,
                            .loss = loss});
  }
}

void Telemetry::log(LogLevel level, std::string text) {
  if (config_.wants_log) {
    turn_.log.push_back({.level = level, .text = std::move(text)});
  }
}

}  // namespace redlock::core
