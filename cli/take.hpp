#pragma once

#include "arguments.hpp"
#include "redlock/client.hpp"
#include "signals.hpp"

namespace redlock::cli {

/// Takes the lock that the arguments describe, and says why it waits. `options` has the TTL and whatever else only one
/// action sets. If there is no lease, it has said why, and returns the exit status.
tl::expected<Lease, int> take_lock(const Client& client, const Arguments& arguments, Idler& idler, LockOptions options);

}  // namespace redlock::cli
