#pragma once

#include <memory>

#include "harness/catalogue.hpp"
#include "harness/entrant.hpp"

namespace redlock::bench {

/// It measures one server's CPU time for an acquire, a renewal and a release of the contender's kind, when
/// `workload.callers` of them travel together. The commands are the library's own bytes, with the restart guard on,
/// sent with no client in between.
std::unique_ptr<Entrant> enter_node_cost(const Workload& workload, const Contender& contender,
                                         const Settings& settings);

}  // namespace redlock::bench
