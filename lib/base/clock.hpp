#pragma once

#include <algorithm>
#include <chrono>

#include "base/time.hpp"

namespace redlock::core {

/// The time, as the engine was last told it. The core reads no clock of its own, so a test can give it any time.
class Clock {
 public:
  Clock(Instant now, Duration wall_time) : now_(now) { set_wall_time(wall_time); }

  Instant now() const { return now_; }

  /// An earlier time than `now()` is ignored.
  void advance_to(Instant now) { now_ = std::max(now_, now); }

  /// Takes the time since 1970 on the client's wall clock, which was read no earlier than `now()`.
  void set_wall_time(Duration wall_time) { wall_offset_ = wall_time - now_.time_since_epoch(); }

  // The wall clock can step, so it ends no lease and no guard. It only dates events, and the index of records.
  Duration wall_time(Instant at) const { return at.time_since_epoch() + wall_offset_; }
  WallTime wall_millis() const { return std::max<WallTime>(std::chrono::floor<Millis>(wall_time(now_)).count(), 0); }

 private:
  Instant now_;
  Duration wall_offset_{};
};

}  // namespace redlock::core
