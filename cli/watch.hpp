#pragma once

#include "arguments.hpp"
#include "redlock/client.hpp"

namespace redlock::cli {

/// Prints a line for each change of holder until nobody reads the output, and returns the exit status. It holds
/// nothing, so signals are left to end the process.
int watch(const Client& client, const Arguments& arguments);

}  // namespace redlock::cli
