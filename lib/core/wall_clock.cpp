#include "core/wall_clock.hpp"

#include <algorithm>

namespace redlock::core {
namespace {

// Zero stands for "no time" on the nodes.
WallTime wall_time(Instant now, Duration offset) {
  return std::max<WallTime>(std::chrono::floor<Millis>(now.time_since_epoch() + offset).count(), 1);
}

}  // namespace

void WallClock::on_reading(Duration wall, Instant now) {
  offset_ = wall - now.time_since_epoch();
  // The two clocks are never read at quite the same instant.
  if (std::chrono::abs(offset_ - steady_offset_) < Millis(1)) {
    differs_since_ = never;
  } else if (differs_since_ == never) {
    differs_since_ = now;
    new_offset_ = offset_;
  } else if (now - differs_since_ >= config_.guard_period()) {
    steady_offset_ = new_offset_;
    differs_since_ = never;
  }
}

WallTime WallClock::latest(Instant now) const { return wall_time(now, std::max(offset_, steady_offset_)); }

WallTime WallClock::earliest(Instant now) const { return wall_time(now, std::min(offset_, steady_offset_)); }

}  // namespace redlock::core
