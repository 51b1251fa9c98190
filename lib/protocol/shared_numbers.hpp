#pragma once

// The numbers on which the client and its scripts must agree. cmake/EmbedScript.cmake puts them into the scripts as it
// does the names of keys.hpp, so each needs a line of its own, with a plain literal.

#include <cstdint>

namespace redlock::core::shared_numbers {

using Number = std::int64_t;

/// Fences stay below 2^53, where Lua's numbers cease to be exact.
inline constexpr Number fence_limit = 9007199254740992;
static_assert(fence_limit == Number{1} << 53);

/// A floor from here on would leave room for too few fences.
inline constexpr Number floor_limit = 7881299347898368;
static_assert(floor_limit == fence_limit - (Number{1} << 50));

/// The longest time for which a claim stands on a node.
inline constexpr Number longest_stand_ms = 250;

}  // namespace redlock::core::shared_numbers
