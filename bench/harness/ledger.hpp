#pragma once

#include <cstdint>
#include <optional>

#include "adapters/cycle.hpp"

namespace redlock::bench {

inline std::int64_t nanoseconds_in(double seconds) { return static_cast<std::int64_t>(seconds * 1e9); }

struct Window {
  std::int64_t start = 0;
  std::int64_t end = 0;

  double seconds() const { return static_cast<double>(end - start) / 1e9; }
  bool contains(std::int64_t time) const { return start <= time && time < end; }
};

/// What the cycles of one turn in a closed loop add up to.
class Ledger {
 public:
  explicit Ledger(Cycles cycles);

  /// These three are for the whole turn, with its ramp.
  std::size_t failures() const { return failures_; }
  std::size_t grants() const { return grants_.size(); }
  std::size_t overlaps() const;  ///< How often a caller was granted while another held, if all wanted one name.

  std::size_t grants(Window window) const;
  std::size_t owner_changes(Window window) const;

  /// Each cycle counts by the share of its time that is in the window. Many callers move in waves, so a count of whole
  /// cycles in a short window would jump by a wave.
  double cycles(Window window) const;

  /// Of every acquire that was under way in the window, so that a caller that starves throughout it counts.
  std::optional<double> median_wait_us(Window window) const;

  /// From a holder's call of release to the next grant. It is the mean, since a median would hide a slow minority.
  std::optional<double> mean_hand_over_us(Window window) const;

 private:
  std::size_t failures_;
  Cycles grants_;  ///< In order of time.
};

}  // namespace redlock::bench
