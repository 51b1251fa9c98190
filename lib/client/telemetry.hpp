#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/hooks.hpp"
#include "client/lease_state.hpp"
#include "redlock/stats.hpp"

namespace redlock::client {

/// Counts what happens on the I/O thread, and gathers it for the hooks.
class Telemetry {
 public:
  static constexpr std::size_t max_queued_events = 100'000;

  explicit Telemetry(std::shared_ptr<Hooks> hooks) : hooks_(std::move(hooks)) {}

  void on_acquire_started() { ++stats_.waiting; }
  void on_acquire_ended(const std::string& name, protocol::Duration waited, const std::optional<Error>& error,
                        bool contended);
  void on_renewed() { ++stats_.renewals; }
  void on_renewal_failed(const LeaseState& lease, protocol::Instant now, const Error& error);
  void on_lost(const LeaseState& lease, protocol::Instant now, LossReason reason);
  void on_released(const LeaseState& lease, protocol::Instant at, bool in_time, const std::optional<Error>& error);
  void on_node_changed(const NodeStatus& status);

  /// Without the nodes.
  const Stats& stats() const { return stats_; }

  /// Adds one task that passes all that was gathered to the hooks.
  void flush(std::vector<Task>& tasks);

 private:
  struct LogLine {
    LogLevel level;
    std::string text;
  };

  bool has_room();
  void emit(Event::Kind kind, const std::string& name, protocol::Duration duration,
            const std::optional<Error>& error = {}, std::optional<LossReason> loss = {});
  void log(LogLevel level, std::string text);

  std::shared_ptr<Hooks> hooks_;
  Stats stats_;
  std::vector<Event> events_;
  std::vector<LogLine> lines_;
};

}  // namespace redlock::client
