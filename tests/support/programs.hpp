#pragma once

#include <string>
#include <vector>

#include "support/eventually.hpp"
#include "support/nodes.hpp"

namespace redlock::support {

/// What makes `Options::from_env` give the same as `nodes.options()`.
inline std::vector<std::string> environment_for(const Nodes& nodes) {
  return {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_RESTART_GUARD=0", "REDLOCK_NODE_TIMEOUT=1h"};
}

/// A program that runs beside the test, and whose output the test follows.
class Watched {
 public:
  Watched(const std::vector<std::string>& command, const std::vector<std::string>& environment)
      : process(command, {.environment = environment, .output_file = dir_.path() + "/output"}) {}

  std::string output() const { return dir_.read("output"); }

  [[nodiscard]] bool says(const std::string& text) const {
    return eventually([&] { return output().find(text) != std::string::npos; });
  }

 private:
  TempDir dir_;

 public:
  Process process;
};

}  // namespace redlock::support
