#pragma once

#include <chrono>
#include <cstdint>

namespace redlock::core {

using Duration = std::chrono::nanoseconds;
using Millis = std::chrono::milliseconds;

/// The client's own clock. It has no `now()`, because time reaches the core only as an argument.
struct LocalClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<LocalClock>;

/// Microseconds since 1970 on the nodes' clocks.
using NodeTime = std::int64_t;

/// Milliseconds since 1970 on a client's wall clock.
using WallTime = std::int64_t;

inline constexpr Instant never = Instant::max();

/// `start + span`, where any span above a century means `never`.
constexpr Instant after(Instant start, Millis span) {
  return start == never || span > std::chrono::years(100) ? never : start + span;
}

constexpr Duration scaled(Duration span, double factor) {
  return std::chrono::ceil<Duration>(std::chrono::duration<double, std::nano>(span) * factor);
}

}  // namespace redlock::core
