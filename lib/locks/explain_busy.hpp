#pragma once

// The errors that say what keeps a caller from a lock.

#include <string_view>

#include "group/node_group.hpp"
#include "redlock/error.hpp"

namespace redlock::core {

/// A quorum voted in `round`, and too few said yes.
Error busy(const NodeGroup& nodes, const Round& round);

/// Adds to that `refusal` who is in the way, if the votes of this claim or poll tell.
Error with_holder(const Error& refusal, const Round& round);

/// What to say instead of that `refusal`, if keys with no expiry were in the way.
Error busy_with_data(const Error& refusal, const Bid& bid, const Round& round);

/// A waiter's last attempt could not be sent in time, and an earlier one found the lock taken.
Error busy_when_last_tried(std::string_view name);

}  // namespace redlock::core
