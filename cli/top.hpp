#pragma once

#include "arguments.hpp"
#include "redlock/client.hpp"

namespace redlock::cli {

/// Shows the most contended names: once, or on a terminal every second until a signal ends the process.
int top(const Client& client, const Arguments& arguments);

}  // namespace redlock::cli
