#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

class Context;
class Holding;

/// Counts what happens, and adds it to the turn as events and log lines if the client has hooks for them.
class Telemetry {
 public:
  explicit Telemetry(Context& context) : context_(context) {}

  void on_acquire_began() { ++stats_.waiting; }
  void on_acquire_ended(const Holding& attempt, Duration waited, const std::optional<Error>& error, bool contended,
                        std::string_view previous_token);
  void on_blocked_by_record() { ++stats_.blocked_by_record; }
  void on_renewed() { ++stats_.renewals; }
  void on_renewal_failed(const Holding& lease, const Error& error);
  void on_lost(const Holding& lease, LossReason reason);
  void on_released(const Holding& lease, Instant at, bool in_time, const std::optional<Error>& error);
  void on_detached(const Holding& handle, Duration validity, std::string_view previous_token);
  void on_node_changed(const NodeStatus& status);
  void on_disagreement(std::string_view hosts, const std::string& reason);
  void count_disagreements(std::size_t count);
  void log(LogLevel level, std::string text);

  /// Without the nodes.
  const Stats& stats() const { return stats_; }

 private:
  /// Returns the event for more to be filled in. It is null if the client has no hook for events.
  Event* emit(Event::Kind kind, Instant at, Duration duration = {}, const std::optional<Error>& error = {});
  Event* emit(Event::Kind kind, const Holding& lease, Instant at, Duration duration,
              const std::optional<Error>& error = {});

  Context& context_;
  Stats stats_;
};

}  // namespace redlock::core
