#include "harness/closed_loop.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "harness/usage.hpp"

namespace redlock::bench {
namespace {

constexpr double seconds_to_drain = 60;

}  // namespace

// In the first turn every caller makes at least one cycle, which covers what a new client does only once, such as its
// first acquire's wait for all nodes and its subscription. The second turn shows how long a cycle takes after that.
ClosedLoop::ClosedLoop(const Workload& workload, const Contender& contender, const Settings& settings)
    : workload_(workload),
      slice_seconds_(settings.slice_seconds),
      stage_(workload, contender, settings),
      crew_(workload, contender, stage_.address_list()) {
  play_until(now() + nanoseconds_in(2 * slice_seconds_));
  const std::int64_t start = now();
  const std::size_t grants = play_until(start + nanoseconds_in(slice_seconds_)).grants();
  cycle_seconds_ = Window{start, now()}.seconds() * workload.callers / static_cast<double>(grants);
}

std::vector<pid_t> ClosedLoop::processes() const {
  std::vector<pid_t> all = crew_.processes();
  all.insert(all.end(), stage_.processes().begin(), stage_.processes().end());
  return all;
}

// A contender with slow cycles gets a longer slice, since its queue must build up before the window opens. CPU time is
// read only while the callers pause, and so is divided by the grants of the whole turn.
Figures ClosedLoop::slice(double seconds) {
  const double servers_before = usage_of(stage_.processes()).cpu_seconds;
  const double client_before = usage_of(crew_.processes()).cpu_seconds;
  const std::int64_t start = now() + nanoseconds_in(std::max(seconds / 4, cycle_seconds_));
  const Window window{start, start + nanoseconds_in(std::max(seconds, 2 * cycle_seconds_))};
  const Ledger ledger = play_until(window.end);
  const double client_seconds = usage_of(crew_.processes()).cpu_seconds - client_before;
  const double server_seconds = usage_of(stage_.processes()).cpu_seconds - servers_before;

  // On one name a cycle is mostly waiting, and an unfair lock's longest waits would be spread far outside the window.
  const double cycles = workload_.contended() ? static_cast<double>(ledger.grants(window)) : ledger.cycles(window);
  Figures figures{{"failures", static_cast<double>(std::exchange(unreported_failures_, 0))},
                  {"cycles_per_s", cycles / window.seconds()},
                  {"client_cpu_us", 1e6 * client_seconds / static_cast<double>(ledger.grants())},
                  {"server_cpu_us", 1e6 * server_seconds / static_cast<double>(ledger.grants())}};
  if (const std::optional<double> wait = ledger.median_wait_us(window)) {
    figures["p50_us"] = *wait;
  }
  if (workload_.contended()) {
    figures["owner_changes_per_s"] = static_cast<double>(ledger.owner_changes(window)) / window.seconds();
  }
  if (workload_.delay.count() > 0) {
    figures["round_trip_us"] = stage_.measure_round_trip_us();
    if (const std::optional<double> hand_over = ledger.mean_hand_over_us(window)) {
      figures["hand_over_round_trips"] = *hand_over / figures["round_trip_us"];
    }
  }
  return figures;
}

Ledger ClosedLoop::play_until(std::int64_t end) {
  const Turn turn{.start = now(), .end = end, .deadline = end + nanoseconds_in(seconds_to_drain)};
  crew_.begin(turn);
  Ledger ledger(crew_.collect());
  if (now() >= turn.deadline) {
    throw std::runtime_error("a caller hung");
  }
  if (ledger.grants() == 0) {
    throw std::runtime_error("nothing was granted");
  }
  if (workload_.contended() && ledger.overlaps() > 0) {
    throw std::runtime_error("the lock did not exclude: " + std::to_string(ledger.overlaps()) + " holds overlapped");
  }
  unreported_failures_ += ledger.failures();
  return ledger;
}

}  // namespace redlock::bench
