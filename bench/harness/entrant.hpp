#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace redlock::bench {

/// Servers that someone else started. The leader comes first in both lists.
struct GivenServers {
  std::vector<std::string> addresses{};
  std::vector<pid_t> processes{};
};

struct Settings {
  int rounds = 0;  ///< Zero leaves it to the workload.
  double slice_seconds = 0.16;
  double tail_seconds = 5;
  double hold_seconds = 60;                     ///< For held leases: one TTL, which is three rounds of renewal.
  std::map<std::string, GivenServers> given{};  ///< By contender.
};

using Figures = std::map<std::string, double>;

/// One contender in one workload, with its servers and clients running. It is idle between measurements.
class Entrant {
 public:
  virtual ~Entrant() = default;

  /// Throws if it cannot, or if the lock did not exclude.
  virtual Figures measure() = 0;

  /// Its servers and clients.
  virtual std::vector<pid_t> processes() const = 0;
};

}  // namespace redlock::bench
