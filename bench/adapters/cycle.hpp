#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace redlock::bench {

/// Nanoseconds on CLOCK_MONOTONIC, which all processes share.
inline std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline std::chrono::steady_clock::time_point time_point_of(std::int64_t time) {
  return std::chrono::steady_clock::time_point(std::chrono::nanoseconds(time));
}

/// One acquire and its release, as adapters of every language report it.
struct Cycle {
  std::int64_t caller = 0;
  std::int64_t asked = 0;      ///< In an open loop this is when the call was due, however late it was made.
  std::int64_t granted = 0;    ///< When the caller had its answer.
  std::int64_t releasing = 0;  ///< When it began to release. Zero records that the acquire failed.
  std::int64_t released = 0;   ///< When the release was answered. Zero records that either call failed.

  bool held() const { return releasing != 0; }
  bool failed() const { return released == 0; }
};

using Cycles = std::vector<Cycle>;

/// A span of time in which an adapter's callers work.
struct Turn {
  std::int64_t start = 0;
  std::int64_t end = 0;

  /// With zero, each caller makes one cycle after another until `end`. Otherwise the loop is open: from `start` until
  /// `end` a call is due this often, and the next caller that is free makes it.
  std::int64_t gap = 0;

  /// The adapter then reports the cycles that have ended, although some callers are still in a call.
  std::int64_t deadline = 0;

  /// How many calls are due in an open loop.
  std::int64_t calls() const { return (end - start + gap - 1) / gap; }
};

}  // namespace redlock::bench
