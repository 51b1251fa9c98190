#pragma once

// The words of the trace.

#include <string>

#include "protocol/messages.hpp"
#include "protocol/request.hpp"

namespace redlock::sim {

std::string describe(protocol::NodeSet nodes);
std::string describe(const protocol::Request& request);
std::string describe(const protocol::Command& command);
std::string describe(const protocol::Reply& reply);

}  // namespace redlock::sim
