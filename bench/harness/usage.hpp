#pragma once

#include <sys/types.h>

#include <vector>

namespace redlock::bench {

/// What some processes have used so far, with their threads and living descendants.
struct Usage {
  double cpu_seconds = 0;
  double resident_bytes = 0;
};

Usage usage_of(const std::vector<pid_t>& processes);

}  // namespace redlock::bench
