#pragma once

#include <chrono>
#include <cstdint>

namespace redlock::bench {

/// Nanoseconds on CLOCK_MONOTONIC, which all processes share.
inline std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// One acquire and its release, as adapters of every language store it.
struct Cycle {
  std::int64_t caller = 0;
  std::int64_t asked = 0;
  std::int64_t granted = 0;    ///< When the caller had its answer.
  std::int64_t releasing = 0;  ///< When it began to release. Zero records a failed call or a lost lease.

  bool failed() const { return releasing == 0; }
};

}  // namespace redlock::bench
