#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "support/temp_dir.hpp"

namespace redlock::support {

/// The wall clock of every process that is started with its environment.
class WallClock {
 public:
  std::vector<std::string> environment() const;
  void set_ahead(std::chrono::seconds shift) const;

 private:
  TempDir dir_;
};

}  // namespace redlock::support
