#pragma once

#include <cstdint>
#include <functional>

namespace redlock::protocol {

/// Yields 64 random bits: from the system in a client, from the seed in the simulator.
using Entropy = std::function<std::uint64_t()>;

}  // namespace redlock::protocol
