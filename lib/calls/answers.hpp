#pragma once

// What each node has said, or why it has not, in words for an error.

#include <string>
#include <vector>

#include "base/time.hpp"
#include "protocol/node_set.hpp"
#include "redlock/error.hpp"

namespace redlock::core {

class Context;
class Round;

/// One for each node: its vote in `round`, or its state if it was no voter or there is no round.
std::vector<NodeAnswer> node_answers(const Context& context, const Round* round);

/// The answers of the chosen nodes as one text. Nodes with the same answer share one entry.
std::string list_answers(const std::vector<NodeAnswer>& nodes, NodeSet chosen);

/// Whether the call's time ended while voters that were not yet late could still have made a quorum.
bool ran_out_of_time(const Context& context, const Round& round);

/// The voters whose answers were not needed.
NodeSet not_waited_for(const Context& context, const Round& round);

/// Rounded up, so that waiting this long is enough.
std::string in_seconds(Millis span);

}  // namespace redlock::core
