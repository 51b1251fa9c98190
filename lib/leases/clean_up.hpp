#pragma once

#include "calls/dispatcher.hpp"

namespace redlock::core {

/// Sends a release whose answers nobody waits for, as soon as there is room. It goes to those of `to` that are still
/// connected then, and ahead of every later acquire.
void clean_up(Dispatcher& dispatcher, command::Release release, NodeSet to);

}  // namespace redlock::core
