#pragma once

#include "harness/measure.hpp"

namespace redlock::bench {

/// One server's CPU time for an acquire, a renewal and a release of the contender's kind, when `workload.callers` of
/// them travel together. The commands are the library's own bytes, sent with no client in between.
Figures measure_node_cost(const Workload& workload, const Contender& contender, const Settings& settings);

}  // namespace redlock::bench
