#pragma once

// A lock that outlives the process, for the steps of a pipeline. Whoever has a handle has the lock, so no message
// repeats one.

#include <string>

#include "arguments.hpp"
#include "redlock/client.hpp"

namespace redlock::cli {

// These two perform `acquire` and `renew`, and return the exit status.
int acquire_handle(const Arguments& arguments);
int renew_handle(const Client& client, const Arguments& arguments);

/// Returns the argument, or for "-" what standard input holds.
std::string read_handle(const std::string& argument);

/// Frees the handle's lock, and returns its name.
Result<std::string> release_handle(const Client& client, const std::string& handle);

}  // namespace redlock::cli
