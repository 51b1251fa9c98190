#include "harness/holding.hpp"

#include <algorithm>
#include <thread>

#include "harness/crew.hpp"
#include "harness/ledger.hpp"
#include "harness/stage.hpp"
#include "harness/usage.hpp"

namespace redlock::bench {

Figures measure_holding(const Workload& workload, const Contender& contender, const Settings& settings) {
  const auto pause = [](double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); };
  const Stage stage(workload, contender, settings);
  const Workload no_leases{.name = workload.name, .callers = 0};
  const double empty_bytes = usage_of(Crew(no_leases, contender, stage.address_list()).processes()).resident_bytes;

  Crew crew(workload, contender, stage.address_list());
  pause(2 * settings.slice_seconds);
  const double renewals_before = stage.count_renewals();
  const double servers_before = usage_of(stage.processes()).cpu_seconds;
  const double client_before = usage_of(crew.processes()).cpu_seconds;
  const std::int64_t start = now();
  pause(settings.hold_seconds / (workload.callers == 0 ? 6 : 1));
  const double seconds = Window{start, now()}.seconds();
  const Usage client = usage_of(crew.processes());
  const double client_seconds = client.cpu_seconds - client_before;
  const double server_seconds = usage_of(stage.processes()).cpu_seconds - servers_before;
  const double renewals = std::max(1.0, stage.count_renewals() - renewals_before);

  crew.begin({});
  Figures figures{{"seconds", seconds},
                  {"failures", static_cast<double>(Ledger(crew.collect()).failures())},
                  {"client_core_percent", 100 * client_seconds / seconds},
                  {"server_core_percent", 100 * server_seconds / seconds}};
  if (workload.callers > 0) {
    figures["bytes_per_lease"] = (client.resident_bytes - empty_bytes) / workload.callers;
    figures["renewals_per_s"] = renewals / seconds;
    figures["client_us_per_renewal"] = 1e6 * client_seconds / renewals;
    figures["node_us_per_renewal"] = 1e6 * server_seconds / renewals / static_cast<double>(workload.nodes);
  }
  return figures;
}

}  // namespace redlock::bench
