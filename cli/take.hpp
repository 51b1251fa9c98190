#pragma once

#include "arguments.hpp"
#include "redlock/client.hpp"
#include "signals.hpp"

namespace redlock::cli {

/// The options of a client for `take_lock`. Unless it is to be quiet, it says when it stays past its wait.
Options options_for_taking(const Arguments& arguments);

/// Takes the lock that the arguments describe, and says why it waits. `options` has the TTL and whatever else only one
/// action sets. If there is no lease, it has said why, and returns the exit status.
tl::expected<Lease, int> take_lock(const Client& client, const Arguments& arguments, Idler& idler, LockOptions options);

}  // namespace redlock::cli
