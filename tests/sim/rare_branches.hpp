#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/rare_branch.hpp"

namespace redlock::sim {

/// A line "<file>:<line>: <times>" for each `REDLOCK_RARE` in the engine that has been true fewer than `limit` times in
/// this process.
inline std::string branches_reached_less_than(std::uint64_t limit) {
  std::string text;
  for (const core::RareBranch& branch : core::rare_branches()) {
    if (const std::string_view file = branch.file; branch.times_reached < limit) {
      text += fmt::format("{}:{}: {} times\n", file.substr(file.rfind("/lib/") + 1), branch.line,
                          branch.times_reached.load());
    }
  }
  return text;
}

}  // namespace redlock::sim
