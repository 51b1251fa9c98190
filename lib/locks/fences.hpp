#pragma once

// Which fence to propose next, after nodes have refused one as too low.
//
// A grant raises the floor of every node that voted for it, for good. So a floor that one node has got by mistake, far
// in the future, must not be passed lightly: that would spread it to all nodes, and use up the range of fences.

#include <optional>

#include "group/round.hpp"

namespace redlock::core {

struct FloorToBeat {
  /// The floor to propose above. Empty unless floors are all that can have kept the claim from a quorum.
  std::optional<NodeTime> floor{};

  /// Whether to wait for the pending voters, since with their votes the claim may not have to pass a far floor.
  bool awaits_others = false;
};

/// For a claim on which a quorum has voted. Floors within `margin` of its fence are always worth passing. One further
/// ahead is passed only if the nodes that are far below it are too few for a quorum.
FloorToBeat floor_to_beat(const Round& round, Millis margin);

/// For a claim on which no quorum has voted. A node whose floor leaves too little room counts as failed. But if two
/// nodes have such floors within `margin` of each other, real grants have raised them, and they are no mistake. Then
/// this returns the higher one, and the caller proposes above it, so that the name stays usable.
std::optional<NodeTime> shared_high_floor(const Round& round, Millis margin);

}  // namespace redlock::core
