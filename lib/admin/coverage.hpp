#pragma once

#include <string>
#include <vector>

#include "admin/query.hpp"

namespace redlock::admin {

/// What a diagnosis looked at, and what the nodes kept from it.
struct Coverage {
  std::vector<std::string> checked{};
  std::vector<std::string> unchecked{};
};

/// `answers` are those to the probe.
Coverage coverage_of(const core::NodeGroup& group, const std::vector<Answer>& answers);

}  // namespace redlock::admin
