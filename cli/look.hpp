#pragma once

#include "arguments.hpp"

namespace redlock::cli {

/// Performs any action but `run`. Returns the exit status.
int look(const Arguments& arguments);

}  // namespace redlock::cli
