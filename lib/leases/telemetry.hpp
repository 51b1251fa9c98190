#pragma once

#include <optional>
#include <string_view>

#include "base/journal.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

class Holding;

/// Reports what happens to acquires and leases: as metrics, events and log lines. Only `Engine::stats` reads the
/// metrics back, so no behaviour depends on them.
class Telemetry {
 public:
  Telemetry(const Clock& clock, Journal& journal) : clock_(clock), journal_(journal) {}

  void on_acquire_began() { ++stats_.waiting; }
  void on_acquire_ended(const Holding& attempt, Duration waited, const std::optional<Error>& error, bool contended,
                        std::string_view previous_token);
  void on_blocked_by_record() { ++stats_.blocked_by_record; }
  void on_renewed() { ++stats_.renewals; }
  void on_renewal_failed(const Holding& lease, const Error& error);
  void on_lost(const Holding& lease, LossReason reason);
  void on_released(const Holding& lease, Instant at, bool in_time, const std::optional<Error>& error);
  void on_detached(const Holding& handle, Duration validity, std::string_view previous_token);

 private:
  friend class Engine;

  /// Returns the event for more to be filled in. It is null if the client has no hook for events.
  Event* emit(Event::Kind kind, const Holding& lease, Instant at, Duration duration,
              const std::optional<Error>& error = {});

  const Clock& clock_;
  Journal& journal_;
  Stats stats_;
};

}  // namespace redlock::core
