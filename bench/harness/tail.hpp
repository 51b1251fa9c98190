#pragma once

#include <optional>
#include <vector>

#include "adapters/cycle.hpp"

namespace redlock::bench {

/// What the calls of one turn in an open loop add up to. A call's latency runs from when it was due to its grant. It
/// is infinite if the acquire or its release failed, or had not ended by the deadline.
class Tail {
 public:
  Tail(const Turn& turn, const Cycles& cycles);

  std::size_t calls() const { return micros_.size(); }
  std::size_t failures() const;
  double worst_us() const { return micros_.back(); }

  /// The latency that all but one in `one_in` calls stay within: 100 gives the p99. There is none unless at least five
  /// calls lie beyond it, since it would be little more than the worst.
  std::optional<double> percentile_us(std::size_t one_in) const;

  /// Whether calls were left over, and none at all ended between the end of the turn and its deadline.
  bool hung() const { return hung_; }

 private:
  std::vector<double> micros_;  ///< One for each call that was due, in order of size.
  bool hung_ = false;
};

}  // namespace redlock::bench
