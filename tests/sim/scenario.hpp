#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "sim/world.hpp"

namespace redlock::sim {

/// Takes a safeguard away from the clients or the wire. The world stays as harsh as the seed made it.
using Mutation = std::function<void(Setup&)>;

/// One seed's world: a storm of calls and faults, then a calm in which every waiter must be served.
std::optional<Violation> run_seed(std::uint64_t seed, Tally& tally, const Mutation& mutate = {});

/// Runs the seed again, and returns its trace.
std::string trace_seed(std::uint64_t seed, const Mutation& mutate = {});

}  // namespace redlock::sim
