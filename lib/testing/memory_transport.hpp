#pragma once

#include <memory>

#include "client/transport.hpp"
#include "testing/world.hpp"

namespace redlock::testing {

/// One client's links to the world's nodes. They have no delay.
std::unique_ptr<client::Transport> memory_transport(std::shared_ptr<World> world);

}  // namespace redlock::testing
