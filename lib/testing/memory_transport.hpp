#pragma once

#include <memory>

#include "runtime/transport.hpp"
#include "testing/world.hpp"

namespace redlock::testing {

/// What a client hears from a node that is down.
Input refusal(core::Node node, core::Purpose purpose);

/// One client's links to the world's nodes. They have no delay.
std::unique_ptr<detail::Transport> memory_transport(std::shared_ptr<World> world);

}  // namespace redlock::testing
