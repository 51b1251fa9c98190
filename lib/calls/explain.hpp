#pragma once

// The errors with which calls end, but for `busy`. Each names the cause and the remedy.

#include <string_view>

#include "base/time.hpp"
#include "redlock/error.hpp"

namespace redlock::core {

class NodeGroup;
class Round;

/// No quorum voted in `round`, or, if there is no round, none could be asked. The error is `misconfigured` if such
/// nodes alone explain that, `overloaded` if nodes that are only late with this client's work do, and otherwise
/// `unavailable`.
Error no_quorum(const NodeGroup& nodes, const Round* round = nullptr);

/// The call has been without a quorum for its `outage_wait`.
Error outage_lasted(const NodeGroup& nodes, Millis outage_wait);

/// A quorum voted in a renewal, but neither confirmed the lease nor denied it.
Error renewal_outvoted(const NodeGroup& nodes, const Round& round);

/// Another client's quorum can miss this one's.
Error quorums_miss(const NodeGroup& nodes);

/// The readings of the nodes' clocks are too vague for a fence.
Error no_cluster_time(const NodeGroup& nodes);

/// A release was repeated, and a quorum lacked the token, which its first round may have deleted.
Error release_unconfirmed();

/// No quorum has the token of a handle.
Error handle_lapsed(std::string_view name);

/// The call waited for room in the nodes' windows until too little of its time was left.
Error no_room_in_time();

Error granted_too_late();
Error call_cancelled();
Error lease_lost();
Error client_closed();

}  // namespace redlock::core
