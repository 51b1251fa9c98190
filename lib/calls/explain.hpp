#pragma once

// Turns what the nodes said into errors for people.

#include <string>
#include <string_view>

#include "base/time.hpp"
#include "redlock/error.hpp"

namespace redlock::core {

class Context;
class Round;

/// Arbitrary bytes, quoted, escaped and cut short, so that they are safe in a message.
std::string quoted(std::string_view text);

/// A quorum voted in `round`, and too few said yes.
Error busy(const Context& context, const Round& round);

/// What to say instead, if keys with no expiry were in the way.
Error busy_with_data(const Error& refusal, const Round& round);

/// A waiter's last attempt could not be sent in time, and an earlier one found the lock taken.
Error busy_when_last_tried(std::string_view name);

/// No quorum voted in `round`, or, without one, none could be asked. `misconfigured` if such nodes alone explain
/// that, and otherwise `unavailable`.
Error no_quorum(const Context& context, const Round* round);

/// The call has been without a quorum for its `outage_wait`.
Error outage_lasted(const Context& context, Millis outage_wait);

/// No quorum has the token of a handle.
Error handle_lapsed(std::string_view name);

/// A quorum voted in a renewal, but neither confirmed the lease nor denied it.
Error renewal_outvoted(const Context& context, const Round& round);

/// Names the misconfigured nodes, however few.
Error misconfigured(const Context& context);

/// Another client's quorum can miss this one's.
Error quorums_miss(const Context& context);

/// The readings of the nodes' clocks are too vague for a fence.
Error no_cluster_time(const Context& context);

/// The call waited for room in the nodes' windows until too little of its time was left.
Error no_room_in_time();

Error granted_too_late();
Error call_cancelled();
Error lease_lost();
Error client_closed();

}  // namespace redlock::core
