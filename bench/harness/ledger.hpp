#pragma once

#include <cstdint>
#include <vector>

#include "adapters/cycle.hpp"

namespace redlock::bench {

struct Window {
  std::int64_t start = 0;
  std::int64_t end = 0;

  double seconds() const { return static_cast<double>(end - start) / 1e9; }
  bool contains(std::int64_t time) const { return start <= time && time < end; }
};

struct Waits {
  double mean_us = 0;
  double p50_us = 0;
  double p99_us = 0;
};

/// What the cycles of one measurement add up to.
class Ledger {
 public:
  explicit Ledger(std::vector<Cycle> cycles);

  /// Over the whole run, warm-up included.
  std::size_t failures() const { return failures_; }

  /// How often a caller was granted while another held, if all wanted one name. Over the whole run.
  std::size_t overlaps() const;

  std::size_t grants(Window window) const;
  std::size_t owner_changes(Window window) const;

  /// The grants that came while a caller was still waiting who had asked more than `margin` earlier.
  std::size_t out_of_turn(Window window, std::chrono::nanoseconds margin) const;

  /// Of every acquire that was under way in the window, so that a caller that starves throughout it counts.
  Waits waits(Window window) const;

 private:
  std::vector<Cycle> grants_;  ///< In order of time.
  std::size_t failures_;
};

}  // namespace redlock::bench
