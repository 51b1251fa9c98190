#pragma once

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "admin/query.hpp"
#include "protocol/config.hpp"
#include "redlock/inspect.hpp"

namespace redlock::admin {

/// Turns what one node has answered into the findings of its diagnosis.
class NodeChecks {
 public:
  NodeChecks(const core::Config& config, NodeDiagnosis& node) : config_(config), node_(node) {}

  void check_state(const Answer& answer);
  void check_calls(const core::RiskyCalls& calls);
  void check_settings(const core::Settings& settings);
  void check_rights(const core::Settings& settings);

  /// `usual` is the highest fence that the clocks or the other nodes account for.
  void check_floors(const core::Settings& settings, core::NodeTime usual);

  /// `gap` is how far the node's clock is from the median of all.
  void check_clock(std::chrono::microseconds gap);

 private:
  void check_persistence(core::Settings::Log log);

  template <class... Args>
  void find(Finding::Severity severity, fmt::format_string<Args...> format, Args&&... args) {
    node_.findings.push_back({.severity = severity, .message = fmt::format(format, std::forward<Args>(args)...)});
  }

  const core::Config& config_;
  NodeDiagnosis& node_;
};

}  // namespace redlock::admin
