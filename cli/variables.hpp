#pragma once

#include <string>
#include <vector>

namespace redlock::cli {

/// One message, with no final full stop, for each REDLOCK_ variable that will not do what it seems to. A value may be a
/// password, so none is repeated.
std::vector<std::string> variable_warnings();

}  // namespace redlock::cli
