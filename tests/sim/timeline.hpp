#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <queue>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace redlock::sim {

using namespace std::chrono_literals;
using core::Duration;
using core::Millis;

/// True time since the world began. Only the judge and the tests see it: clients and nodes read their own `Clock`.
using Time = Duration;

/// What a wall clock that is right shows when the world begins.
inline constexpr Duration start_of_world = 1'800'000'000s;

struct Clock {
  Duration offset{};
  double rate = 1;

  Duration read(Time time) const { return offset + core::scaled(time, rate); }

  /// The first time at which the clock shows `reading`.
  Time when(Duration reading) const;
};

/// Virtual time: what happens next, and a trace of what has happened.
class Timeline {
 public:
  using Event = std::function<void()>;

  explicit Timeline(bool tracing) : tracing_(tracing) {}

  Time now() const { return now_; }

  /// Events of one instant happen in the order in which they were added.
  void at(Time time, Event event);
  void in(Duration span, Event event) { at(now_ + span, std::move(event)); }

  /// Runs the next event. If there is none by `limit`, moves to `limit` and returns false.
  bool step(Time limit);

  bool tracing() const { return tracing_; }
  const std::string& trace() const { return trace_; }

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    if (tracing_) {
      add_line(fmt::format(format, std::forward<Args>(args)...));
    }
  }

 private:
  using Entry = std::pair<Time, std::size_t>;  ///< The second is an index into `events_`.

  void add_line(const std::string& line);

  Time now_{};
  std::vector<Event> events_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> agenda_;
  bool tracing_;
  std::string trace_;
};

inline double in_millis(Duration span) { return std::chrono::duration<double, std::milli>(span).count(); }

}  // namespace redlock::sim
