#include "harness/open_loop.hpp"

#include <stdexcept>
#include <thread>

#include "harness/closed_loop.hpp"
#include "harness/tail.hpp"

namespace redlock::bench {
namespace {

// Time for the callers to start before the first call is due.
constexpr double lead_seconds = 0.05;

// Time to work off a backlog after the last call is due.
constexpr double grace_seconds = 3;

}  // namespace

Figures measure_open_loop(const Workload& workload, const Contender& contender, const Settings& settings) {
  ClosedLoop loop(workload, contender, settings);
  const double capacity = loop.slice(settings.tail_seconds / 5).at("cycles_per_s");
  if (capacity == 0) {
    throw std::runtime_error("no cycle ran while its capacity was measured");
  }
  Turn turn{.start = now() + nanoseconds_in(lead_seconds), .gap = nanoseconds_in(1 / (workload.load * capacity))};
  turn.end = turn.start + nanoseconds_in(settings.tail_seconds);
  turn.deadline = turn.end + nanoseconds_in(grace_seconds);
  loop.crew().begin(turn);
  if (workload.has_fault) {
    std::this_thread::sleep_until(time_point_of(turn.start + ((turn.end - turn.start) / 5)));
    loop.stage().strike();
  }

  const Tail tail(turn, loop.crew().collect());
  Figures figures{{"calls_per_s", 1e9 / static_cast<double>(turn.gap)},
                  {"calls", static_cast<double>(tail.calls())},
                  {"failed_calls", static_cast<double>(tail.failures())},
                  {"worst_us", tail.worst_us()},
                  {"hung", tail.hung() ? 1 : 0}};
  for (const auto& [figure, one_in] : {std::pair{"p50_us", 2U}, {"p99_us", 100U}, {"p999_us", 1000U}}) {
    if (const std::optional<double> micros = tail.percentile_us(one_in)) {
      figures[figure] = *micros;
    }
  }
  return figures;
}

}  // namespace redlock::bench
