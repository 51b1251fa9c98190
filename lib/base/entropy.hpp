#pragma once

#include <cstdint>
#include <functional>

#include "base/time.hpp"

namespace redlock::core {

/// Yields 64 random bits: from the system in a client, from the seed in the simulator.
using Entropy = std::function<std::uint64_t()>;

/// A random span from half of `span` to all of it, so that clients do not retry in step.
inline Duration jittered(Duration span, Entropy& entropy) {
  const auto half = static_cast<std::uint64_t>(span.count() / 2);
  return span - Duration(entropy() % (half + 1));
}

}  // namespace redlock::core
