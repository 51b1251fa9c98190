#pragma once

// What each node has said, or why it has not, in words for an error.

#include <string>
#include <vector>

#include "group/node_group.hpp"
#include "redlock/error.hpp"

namespace redlock::core {

/// One for each node: its vote in `round`, or its state if it was no voter or there is no round.
std::vector<NodeAnswer> node_answers(const NodeGroup& nodes, const Round* round = nullptr);

/// The answers of the chosen nodes as one text. Nodes with the same answer share one entry.
std::string list_answers(const std::vector<NodeAnswer>& answers, NodeSet chosen);

/// Whether the call's time ended while voters that were not yet late could still have made a quorum.
bool ran_out_of_time(const NodeGroup& nodes, const Round& round);

/// The voters that have not answered and are not to blame for it, since the round was decided without them.
NodeSet not_waited_for(const NodeGroup& nodes, const Round& round);

}  // namespace redlock::core
