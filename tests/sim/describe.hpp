#pragma once

// The words of the trace.

#include <string>

#include "protocol/batch.hpp"
#include "protocol/request.hpp"

namespace redlock::sim {

std::string describe(core::NodeSet nodes);
std::string describe(const core::Request& request);
std::string describe(const core::Command& any);
std::string describe(const core::Reply& reply);

}  // namespace redlock::sim
