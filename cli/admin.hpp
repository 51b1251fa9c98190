#pragma once

#include "arguments.hpp"

namespace redlock::cli {

/// Performs any action that needs the nodes but waits for no lock. Returns the exit status.
int perform_admin_action(const Arguments& arguments);

}  // namespace redlock::cli
