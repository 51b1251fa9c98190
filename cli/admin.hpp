#pragma once

#include "arguments.hpp"

namespace redlock::cli {

/// Performs any action but `run` and `acquire`, which wait for a lock. Returns the exit status.
int perform_admin_action(const Arguments& arguments);

}  // namespace redlock::cli
