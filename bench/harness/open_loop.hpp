#pragma once

#include "harness/catalogue.hpp"
#include "harness/entrant.hpp"

namespace redlock::bench {

/// Finds the contender's capacity in a closed loop, and then has the same callers serve a fixed share of that rate.
/// The workload's fault strikes after a fifth of the time, and lasts.
Figures measure_open_loop(const Workload& workload, const Contender& contender, const Settings& settings);

}  // namespace redlock::bench
