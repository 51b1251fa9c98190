#pragma once

// Reports for programs. The keys are an interface: add to them, and change none.

#include <string>
#include <vector>

#include "redlock/inspect.hpp"

namespace redlock::cli {

std::string to_json(const LockReport& report);
std::string to_json(const std::vector<LockReport>& reports);
std::string to_json(const Diagnosis& diagnosis);

}  // namespace redlock::cli
