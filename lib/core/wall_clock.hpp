#pragma once

#include "core/config.hpp"

namespace redlock::core {

/// The client's wall clock, which can step. A second reading advances with the client's own clock, and takes a step
/// over only after it has lasted for a guard period. Until then each use gets whichever of the two is safer for it.
class WallClock {
 public:
  /// `wall` is the time since 1970, read no earlier than `now`.
  WallClock(const Config& config, Duration wall, Instant now)
      : config_(config), offset_(wall - now.time_since_epoch()), steady_offset_(offset_) {}

  void on_reading(Duration wall, Instant now);

  /// For a deadline that others will judge.
  WallTime latest(Instant now) const;

  /// For judging the deadlines of others.
  WallTime earliest(Instant now) const;

  /// What the clock shows.
  Duration read(Instant at) const { return at.time_since_epoch() + offset_; }

 private:
  const Config& config_;
  Duration offset_;
  Duration steady_offset_;
  Duration new_offset_{};  ///< As it was at `differs_since_`, so that a later step must last in its turn.
  Instant differs_since_ = never;
};

}  // namespace redlock::core
