#pragma once

// What the refusals of a failed claim say about when and how to try again.

#include <optional>
#include <vector>

#include "group/round.hpp"

namespace redlock::core {

/// How long until the obstacles on a quorum of nodes have expired, if the replies tell.
std::optional<Millis> time_until_vacant(const Round& round, std::size_t quorum);

/// The same, for a quorum of the nodes that have nothing in the way but records with no key.
std::optional<Millis> time_until_records_end(const Round& round, std::size_t quorum);

/// Whether a fence can be proposed above this floor, and still leave room for 2^50 more below 2^53.
constexpr bool leaves_room(NodeTime floor) { return floor >= 0 && floor < (NodeTime{1} << 53) - (NodeTime{1} << 50); }

struct FloorToBeat {
  std::optional<NodeTime>
      floor{};  ///< The floor to propose above, if only floors can have kept the claim from a quorum.
  bool awaits_others =
      false;  ///< Some floors are far ahead, and the nodes that have not voted could make them needless.
};

/// A fence above a floor raises that floor on every node for good. So one that is more than `margin` ahead of the
/// others is beaten only if the others make no quorum.
FloorToBeat floor_to_beat(const Round& round, std::size_t quorum, Millis margin);

/// A floor that leaves too little room, if several nodes have it. Fences took them there, from one that left enough.
std::optional<NodeTime> shared_high_floor(const Round& round, std::size_t quorum, Millis margin);

/// Whether the claim may have had a quorum but for records that have no key.
bool is_blocked_by_records(const Round& round, std::size_t quorum);

/// Whether it would surely have had one, so without counting on the nodes that have not answered.
bool is_blocked_only_by_records(const Round& round, std::size_t quorum);

/// Whether the refusals with this verdict are reason enough: there are no others, or they alone leave no quorum.
bool is_explained_by(Verdict refusal, const Round& round, std::size_t nodes, std::size_t quorum);

}  // namespace redlock::core
