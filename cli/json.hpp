#pragma once

// Reports for programs. The keys are an interface: add to them, and change none.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "redlock/inspect.hpp"

namespace redlock::cli {

std::string to_json(const LockReport& report);
std::string to_json(const std::vector<LockReport>& reports);
std::string to_json(const Diagnosis& diagnosis);

std::string top_json(const std::vector<Contention>& names, const Stats& stats);

/// One line of `watch`.
std::string change_json(const LockReport& report, std::chrono::system_clock::time_point time);

std::string handle_json(const std::string& name, const std::string& handle, std::optional<std::int64_t> fence);
std::string renewal_json(std::chrono::milliseconds validity);
std::string release_json(const std::string& name);
std::string raise_json(std::int64_t fence);

}  // namespace redlock::cli
