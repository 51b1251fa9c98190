#pragma once

#include <map>
#include <string>

#include "harness/catalogue.hpp"
#include "harness/stage.hpp"

namespace redlock::bench {

struct Settings {
  double warmup_seconds = 0.4;
  double seconds = 1.5;
  double hold_seconds = 60;  ///< For parked leases: one TTL, which is three rounds of renewal.
  GivenServers given{};
};

using Figures = std::map<std::string, double>;

/// Runs one contender on one workload. Throws if it cannot, or if the lock did not exclude.
Figures measure(const Workload& workload, const Contender& contender, const Settings& settings);

}  // namespace redlock::bench
