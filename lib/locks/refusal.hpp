#pragma once

// What the refusals of a claim say about when to try again.

#include <optional>

#include "group/round.hpp"
#include "protocol/holders.hpp"

namespace redlock::core {

/// How long until the obstacles on a quorum of nodes have gone, if the votes tell.
std::optional<Millis> time_until_vacant(const Round& round);

/// The same, for a quorum of the nodes that have nothing in the way but records with no key.
std::optional<Millis> time_until_records_end(const Round& round);

/// Whether the claim might have had a quorum, but for records that have no key. It counts on the pending voters.
bool is_blocked_by_records(const Round& round);

/// Whether it would surely have had one, whatever the pending voters say.
bool is_blocked_only_by_records(const Round& round);

/// Whether the refusals with this verdict are reason enough: there are no others, or they alone rule out a quorum.
bool is_explained_by(Verdict refusal, const Votes& votes);

/// Whether a node had lost a script that the round calls.
bool lacked_script(const Round& round);

/// The voters on which nothing kept the caller from what it wants, though it may have asked for the wrong permits.
NodeSet nodes_with_room(const Round& round);

/// Who holds what the claim was refused, if the votes tell.
std::optional<KnownHolder> holder_in_way(const Round& round);

}  // namespace redlock::core
