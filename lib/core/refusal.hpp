#pragma once

// What the refusals of a failed claim say about when and how to try again.

#include <optional>
#include <vector>

#include "core/round.hpp"

namespace redlock::core {

/// How long until the obstacles on a quorum of nodes have expired, if the replies tell.
std::optional<Millis> time_until_vacant(const Round& round, std::size_t quorum);

/// The floor to propose above, if only floors can have kept the claim from a quorum.
std::optional<NodeTime> floor_to_beat(const Round& round, std::size_t quorum);

/// The permits that are likeliest to be vacant on a quorum, leaving out those in `tried`. Empty if none can be.
std::vector<int> promising_permits(const Round& round, std::size_t quorum, const std::vector<int>& tried);

}  // namespace redlock::core
