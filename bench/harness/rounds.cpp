#include "harness/rounds.hpp"

#include "harness/ledger.hpp"
#include "harness/usage.hpp"

namespace redlock::bench {
namespace {

Figures measure_among(Entrant& running, const Entrants& entrants) {
  std::vector<pid_t> paused;
  for (const auto& [name, entrant] : entrants) {
    if (entrant && entrant.get() != &running) {
      const std::vector<pid_t> processes = entrant->processes();
      paused.insert(paused.end(), processes.begin(), processes.end());
    }
  }
  const double before = usage_of(paused).cpu_seconds;
  const std::int64_t start = now();
  Figures figures = running.measure();
  const double seconds = Window{start, now()}.seconds();
  figures["paused_core_percent"] = 100 * (usage_of(paused).cpu_seconds - before) / seconds;
  return figures;
}

}  // namespace

// Every other round runs backwards, and each pair of rounds starts one place further on. So neither a drifting machine
// nor what a slice leaves behind favours anyone.
void run_rounds(Entrants entrants, int rounds, Log& log) {
  const std::size_t count = entrants.size();
  for (std::size_t round = 0; std::cmp_less(round, rounds); ++round) {
    for (std::size_t step = 0; step < count; ++step) {
      auto& next = entrants[((round / 2) + (round % 2 == 0 ? step : count - 1 - step)) % count];
      const auto measure = [&] { log.record(next.first, measure_among(*next.second, entrants)); };
      if (next.second && !log.attempt(next.first, measure)) {
        next.second.reset();
      }
    }
  }
}

}  // namespace redlock::bench
