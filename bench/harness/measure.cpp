#include "harness/measure.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "harness/crew.hpp"
#include "harness/ledger.hpp"
#include "harness/node_cost.hpp"
#include "harness/usage.hpp"

namespace redlock::bench {
namespace {

constexpr std::chrono::milliseconds counting_period{400};

void pause(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

struct Observation {
  Window window;
  double client_seconds = 0;
  double server_seconds = 0;
  double client_user_share = 0;
  double client_bytes = 0;
  std::uint64_t allocations = 0;
};

Observation observe(const Crew& crew, const Stage& stage, double seconds) {
  const Usage servers_before = usage_of(stage.processes());
  const Usage before = usage_of(crew.processes());
  const std::uint64_t allocations_before = crew.allocations();
  const std::int64_t start = now();
  pause(seconds);
  const Window window{start, now()};
  const std::uint64_t allocations = crew.allocations() - allocations_before;
  const Usage after = usage_of(crew.processes());
  const double user = after.user_ticks - before.user_ticks;
  return {.window = window,
          .client_seconds = after.cpu_seconds - before.cpu_seconds,
          .server_seconds = usage_of(stage.processes()).cpu_seconds - servers_before.cpu_seconds,
          .client_user_share = user / std::max(1.0, user + after.system_ticks - before.system_ticks),
          .client_bytes = after.resident_bytes,
          .allocations = allocations};
}

Figures common_figures(const Observation& seen, const Ledger& ledger) {
  return {{"seconds", seen.window.seconds()},
          {"failures", static_cast<double>(ledger.failures())},
          {"client_core_percent", 100 * seen.client_seconds / seen.window.seconds()},
          {"server_core_percent", 100 * seen.server_seconds / seen.window.seconds()}};
}

Figures measure_parked(const Workload& workload, const Contender& contender, const Settings& settings) {
  const Stage stage(contender.servers, workload, settings.given);
  const Workload no_leases{.name = workload.name, .callers = 0, .contenders = {}};
  const double empty_bytes = usage_of(Crew(no_leases, contender, stage.address_list()).processes()).resident_bytes;

  Crew crew(workload, contender, stage.address_list());
  pause(settings.warmup_seconds);
  const double renewals_before = stage.count_renewals();
  const Observation seen = observe(crew, stage, settings.hold_seconds / (workload.callers == 0 ? 6 : 1));
  const double renewals = std::max(1.0, stage.count_renewals() - renewals_before);
  Figures figures = common_figures(seen, Ledger(crew.finish()));
  if (workload.callers > 0) {
    figures["bytes_per_lease"] = (seen.client_bytes - empty_bytes) / workload.callers;
    figures["renewals_per_s"] = renewals / seen.window.seconds();
    figures["client_us_per_renewal"] = 1e6 * seen.client_seconds / renewals;
    figures["node_us_per_renewal"] = 1e6 * seen.server_seconds / renewals / static_cast<double>(workload.nodes);
  }
  return figures;
}

Figures measure_cycles(const Workload& workload, const Contender& contender, const Settings& settings) {
  Stage stage(contender.servers, workload, settings.given);
  Crew crew(workload, contender, stage.address_list());
  pause(settings.warmup_seconds);
  stage.strike();
  const Observation seen = observe(crew, stage, settings.seconds);
  const std::int64_t counting_from = now();
  const bool on_redis = contender.servers == Servers::redis || contender.servers == Servers::synced_redis;
  const std::size_t commands = workload.contended() && on_redis ? stage.count_commands(counting_period) : 0;
  const Ledger ledger(crew.finish());

  const auto grants = static_cast<double>(ledger.grants(seen.window));
  if (grants == 0) {
    throw std::runtime_error("nothing was granted: measure for longer");
  }
  const Waits waits = ledger.waits(seen.window);
  Figures figures = common_figures(seen, ledger);
  figures.insert({{"cycles_per_s", grants / seen.window.seconds()},
                  {"mean_us", waits.mean_us},
                  {"p50_us", waits.p50_us},
                  {"p99_us", waits.p99_us},
                  {"client_cpu_us", 1e6 * seen.client_seconds / grants},
                  {"client_user_us", 1e6 * seen.client_seconds * seen.client_user_share / grants},
                  {"server_cpu_us", 1e6 * seen.server_seconds / grants}});
  if (workload.counts_allocations) {
    if (crew.allocations() == 0) {
      throw std::runtime_error("the adapter does not count its allocations");
    }
    figures["allocations_per_cycle"] = static_cast<double>(seen.allocations) / grants;
  }
  if (workload.contended()) {
    if (ledger.overlaps() > 0) {
      throw std::runtime_error("the lock did not exclude: " + std::to_string(ledger.overlaps()) + " holds overlapped");
    }
    figures["out_of_turn_percent"] = 100 * static_cast<double>(ledger.out_of_turn(seen.window, workload.hold)) / grants;
    figures["owner_changes_per_s"] = static_cast<double>(ledger.owner_changes(seen.window)) / seen.window.seconds();
  }
  const Window counting{counting_from, counting_from + std::chrono::nanoseconds(counting_period).count()};
  if (commands > 0 && ledger.grants(counting) > 0) {
    figures["commands_per_grant"] = static_cast<double>(commands) / static_cast<double>(ledger.grants(counting));
  }
  return figures;
}

}  // namespace

Figures measure(const Workload& workload, const Contender& contender, const Settings& settings) {
  if (contender.servers == Servers::given && settings.given.processes.empty()) {
    throw std::runtime_error(contender.name + " needs servers of its own: run it through scripts/bench");
  }
  if (workload.activity == Activity::node_cost) {
    return measure_node_cost(workload, contender, settings);
  }
  return workload.activity == Activity::holding ? measure_parked(workload, contender, settings)
                                                : measure_cycles(workload, contender, settings);
}

}  // namespace redlock::bench
