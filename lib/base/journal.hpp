#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "redlock/events.hpp"

namespace redlock::core {

struct LogLine {
  LogLevel level{};
  std::string text{};
};

/// The events and log lines of the current turn. It keeps only those for which the client has a hook.
class Journal {
 public:
  Journal(const Clock& clock, bool wants_events, bool wants_log)
      : clock_(clock), wants_events_(wants_events), wants_log_(wants_log) {}

  std::vector<Event> events;
  std::vector<LogLine> lines;

  /// Returns the event, for the caller to fill in the rest. It is null if the client wants no events.
  Event* add_event(Event::Kind kind, Instant at) {
    using Wall = std::chrono::system_clock;
    if (!wants_events_) {
      return nullptr;
    }
    const Wall::time_point time(std::chrono::duration_cast<Wall::duration>(clock_.wall_time(at)));
    return &events.emplace_back(Event{.kind = kind, .time = time});
  }

  void log(LogLevel level, std::string text) {
    if (wants_log_) {
      lines.push_back({.level = level, .text = std::move(text)});
    }
  }

 private:
  const Clock& clock_;
  bool wants_events_;
  bool wants_log_;
};

}  // namespace redlock::core
