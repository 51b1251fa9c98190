#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace redlock::core {

/// The client's wall clock, which can step. It dates events, and gives the hints in the index of records. No lease and
/// no guard ends by it.
class WallClock {
 public:
  /// `wall` is the time since 1970, read no earlier than `now`.
  WallClock(Duration wall, Instant now) { on_reading(wall, now); }

  void on_reading(Duration wall, Instant now) { offset_ = wall - now.time_since_epoch(); }

  Duration read(Instant at) const { return at.time_since_epoch() + offset_; }

  WallTime millis(Instant at) const { return std::max<WallTime>(std::chrono::floor<Millis>(read(at)).count(), 0); }

 private:
  Duration offset_{};
};

}  // namespace redlock::core
