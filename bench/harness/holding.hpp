#pragma once

#include "harness/catalogue.hpp"
#include "harness/entrant.hpp"

namespace redlock::bench {

/// The memory and CPU time of a client that only keeps a lease for each caller. With no callers it is idle.
Figures measure_holding(const Workload& workload, const Contender& contender, const Settings& settings);

}  // namespace redlock::bench
