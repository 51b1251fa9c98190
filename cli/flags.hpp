#pragma once

#include <CLI/App.hpp>

#include "arguments.hpp"

namespace redlock::cli {

/// Declares the actions and their flags, which fill in `arguments`. The man page and the completions list them too.
void add_flags(CLI::App& app, Arguments& arguments);

}  // namespace redlock::cli
