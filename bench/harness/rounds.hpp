#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "harness/entrant.hpp"
#include "harness/log.hpp"

namespace redlock::bench {

using Entrants = std::vector<std::pair<std::string, std::unique_ptr<Entrant>>>;

/// Measures each entrant once in each round, and adds the CPU time that the others took meanwhile. One that fails is
/// dropped, and the rest go on.
void run_rounds(Entrants entrants, int rounds, Log& log);

}  // namespace redlock::bench
