#include "client/telemetry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "protocol/explain.hpp"

namespace redlock::client {
namespace {

using protocol::quoted;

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

// Counts events against the limit until their task has run, or an executor has dropped it.
class Reservation {
 public:
  Reservation(std::shared_ptr<Hooks> hooks, std::size_t count) : hooks_(std::move(hooks)), count_(count) {
    hooks_->queued_events += count_;
  }
  Reservation(Reservation&&) = default;
  ~Reservation() {
    if (hooks_) {
      hooks_->queued_events -= count_;
    }
  }

  const Hooks& hooks() const { return *hooks_; }

 private:
  std::shared_ptr<Hooks> hooks_;
  std::size_t count_;
};

}  // namespace

void Telemetry::on_acquire_ended(const std::string& name, protocol::Duration waited, const std::optional<Error>& error,
                                 bool contended) {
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

void Telemetry::on_renewal_failed(const LeaseState& lease, protocol::Instant now, const Error& error) {
  ++stats_.renewal_failures;
  emit(Event::Kind::renewal_failed, lease.name, now - lease.granted_at, error);
  log(LogLevel::warning, fmt::format("a renewal of {} failed: {}", quoted(lease.name), error.message()));
}

void Telemetry::on_lost(const LeaseState& lease, protocol::Instant now, LossReason reason) {
  --stats_.held;
  ++stats_.losses[reason];
  emit(Event::Kind::lost, lease.name, now - lease.granted_at, {}, reason);
  log(LogLevel::error, fmt::format("the lease on {} was lost: {}", quoted(lease.name), explain(reason)));
}

void Telemetry::on_released(const LeaseState& lease, protocol::Instant at, bool in_time,
                            const std::optional<Error>& error) {
  stats_.held -= in_time ? 1U : 0U;
  observe(stats_.hold_time, at - lease.granted_at);
  emit(Event::Kind::released, lease.name, at - lease.granted_at, error);
  if (!error) {
    ++stats_.released;
    return;
  }
  ++stats_.release_failures[error->code()];
  if (in_time) {
    log(LogLevel::warning, fmt::format("the release of {} failed: {}", quoted(lease.name), error->message()));
  }
}

void Telemetry::on_node_changed(const NodeStatus& status) {
  emit(Event::Kind::node_changed, status.node, {});
  log(level_of(status), fmt::format("node {} is {}{}{}", status.node, to_string(status.state),
                                    status.reason.empty() ? "" : ": ", status.reason));
}

bool Telemetry::has_room() {
  const bool room = hooks_->queued_events + events_.size() + lines_.size() < max_queued_events;
  stats_.dropped_events += room ? 0U : 1U;
  return room;
}

void Telemetry::emit(Event::Kind kind, const std::string& name, protocol::Duration duration,
                     const std::optional<Error>& error, std::optional<LossReason> loss) {
  if (hooks_->on_event && has_room()) {
    events_.push_back({.kind = kind,
                       .name = name,
                       .duration = std::chrono::duration_cast<std::chrono::microseconds>(duration),
                       .error = error,
                       .loss = loss});
  }
}

void Telemetry::log(LogLevel level, std::string text) {
  if (hooks_->on_log && has_room()) {
    lines_.push_back({.level = level, .text = std::move(text)});
  }
}

void Telemetry::flush(std::vector<Task>& tasks) {
  const std::size_t count = events_.size() + lines_.size();
  if (count == 0) {
    return;
  }
  tasks.emplace_back([reservation = Reservation(hooks_, count), events = std::exchange(events_, {}),
                      lines = std::exchange(lines_, {})] {
    const Hooks& hooks = reservation.hooks();
    for (const Event& event : events) {
      hooks.shield([&] { hooks.on_event(event); });
    }
    for (const LogLine& line : lines) {
      hooks.shield([&] { hooks.on_log(line.level, line.text); });
    }
  });
}

}  // namespace redlock::client
