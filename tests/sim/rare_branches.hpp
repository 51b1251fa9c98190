#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/rare_branch.hpp"

namespace redlock::sim {

/// A line "<file>:<line>" for each `REDLOCK_RARE` in the engine that has not been true in this process.
inline std::string unreached_branches() {
  std::string text;
  for (const core::RareBranch& branch : core::rare_branches()) {
    if (const std::string_view file = branch.file; !branch.is_reached) {
      text += fmt::format("{}:{}\n", file.substr(file.rfind("/lib/") + 1), branch.line);
    }
  }
  return text;
}

}  // namespace redlock::sim
