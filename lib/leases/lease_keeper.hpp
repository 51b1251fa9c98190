#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "leases/renewer.hpp"
#include "leases/telemetry.hpp"
#include "records/sweeper.hpp"
#include "waiting/lines.hpp"

namespace redlock::core {

/// What the leases of one client share. Each lease points here, which keeps it small.
class LeaseKeeper {
 public:
  LeaseKeeper(Dispatcher& calls, Entropy& random, Telemetry& reports, Sweeper& sweeps, Lines& waiters)
      : dispatcher(calls), entropy(random), telemetry(reports), sweeper(sweeps), lines(waiters), renewer(calls) {}

  Dispatcher& dispatcher;
  Entropy& entropy;
  Telemetry& telemetry;
  Sweeper& sweeper;
  Lines& lines;
  Renewer renewer;

  /// How many leases have been granted, and how many of those are neither lost nor released.
  std::uint64_t granted = 0;
  std::uint64_t held = 0;

  /// What holders must be told of this turn. Each task fires one `lost()`, or one partition's `ended()`.
  std::vector<std::shared_ptr<Task>> signals;
};

}  // namespace redlock::core
