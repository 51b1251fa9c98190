#pragma once

// Turns the answers to a probe into the parts of a `Diagnosis`.

#include <chrono>
#include <vector>

#include "admin/query.hpp"
#include "redlock/inspect.hpp"

namespace redlock::admin {

/// What a node's answers are compared with.
struct Usual {
  core::NodeTime fence = 0;                  ///< The highest that the clocks or the other nodes account for.
  std::chrono::microseconds clock_offset{};  ///< The median of all nodes.
};

/// Completes the diagnosis of a node, which has its latency and its clock's offset already.
void check_node(const core::Config& config, const Answer& answer, const core::RiskyCalls& calls, const Usual& usual,
                NodeDiagnosis& node);

/// Says what the diagnosis has looked at, and what the nodes have kept from it.
void add_coverage(const core::NodeGroup& group, const std::vector<Answer>& answers, Diagnosis& diagnosis);

}  // namespace redlock::admin
