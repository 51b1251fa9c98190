#pragma once

#include "arguments.hpp"

namespace redlock::cli {

/// Performs `inspect`, `list`, `doctor` or `release`. Returns the exit status.
int perform_admin_action(const Arguments& arguments);

}  // namespace redlock::cli
