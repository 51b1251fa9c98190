#pragma once

#include <optional>
#include <string_view>

#include "core/config.hpp"
#include "core/turn.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

/// Counts what happens, and adds it to the turn as events and log lines if the client has hooks for them.
class Telemetry {
 public:
  Telemetry(const Config& config, Turn& turn) : config_(config), turn_(turn) {}

  void on_acquire_began() { ++stats_.waiting; }
  void on_acquire_ended(std::string_view name, Duration waited, const std::optional<Error>& error, bool contended);
  void on_blocked_by_record() { ++stats_.blocked_by_record; }
  void on_renewed() { ++stats_.renewals; }
  void on_renewal_failed(std::string_view name, Duration held, const Error& error);
  void on_lost(std::string_view name, Duration held, LossReason reason);
  void on_released(std::string_view name, Duration held, bool in_time, const std::optional<Error>& error);
  void on_node_changed(const NodeStatus& status);
  void on_disagreement(std::string_view hosts, const std::string& reason);
  void count_disagreements(std::size_t count);
  void log(LogLevel level, std::string text);

  /// Without the nodes.
  const Stats& stats() const { return stats_; }

 private:
  void emit(Event::Kind kind, std::string_view name, Duration duration, const std::optional<Error>& error = {},
            std::optional<LossReason> loss = {});

  const Config& config_;
  Turn& turn_;
  Stats stats_;
};

}  // namespace redlock::core
