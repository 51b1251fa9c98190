#pragma once

// What a command costs a node.

#include <cstddef>

#include "protocol/commands.hpp"
#include "protocol/config.hpp"

namespace redlock::core {

/// The node's usual time for a command, as a multiple of that for a SET. The window counts this.
std::size_t work_of(const Command& command);

/// The longest that a command of locks can keep its script running, as when every name has waiters. A unit is about
/// 12 microseconds.
struct Weight {
  Weight(const Command& command, const Config& config);

  std::size_t total = 0;

  /// If that is too much for one call of the script: how many of the keys each call may take. Otherwise it is 0.
  ///
  /// Each call is all or none for its own keys. So a node can refuse such a command, and yet have done a part of it.
  std::size_t keys_per_script = 0;
};

}  // namespace redlock::core
