#pragma once

#include <cstddef>

namespace redlock::core {

/// A worker's place among all the workers, the oldest first. Every worker that has the same list works out shares that
/// fit together.
struct Standing {
  static constexpr std::size_t max_workers = 200;

  std::size_t rank = 0;
  std::size_t workers = 1;  ///< Without those past the limit, which are about to leave.

  /// The oldest workers get the partitions that are left over. So no share grows when a worker joins, and none shrinks
  /// when one leaves, which moves the fewest partitions possible.
  std::size_t share_of(std::size_t count) const { return (count / workers) + (rank < count % workers ? 1 : 0); }
};

}  // namespace redlock::core
