#pragma once

#include "arguments.hpp"

namespace redlock::cli {

/// Takes the lock, runs the command under it, and releases the lock. Returns the exit status.
int run(const Arguments& arguments);

}  // namespace redlock::cli
