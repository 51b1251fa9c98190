#pragma once

// Turns the entries that the nodes have stored into the public reports.

#include <string>
#include <vector>

#include "admin/query.hpp"
#include "protocol/replies.hpp"
#include "redlock/inspect.hpp"

namespace redlock::admin {

void add_to(NodeView& view, const core::Entry& entry);

/// Builds a node's view from its answer, which must either be one whole page or have a problem.
NodeView view_of(const Answer& answer);

/// Leaves the report's `nodes` empty.
LockReport report_on(std::string name, const std::vector<NodeView>& views, core::Quorum quorum);

}  // namespace redlock::admin
