#pragma once

#include <algorithm>

#include "redlock/inspect.hpp"

namespace redlock::cli {

/// What a diagnosis comes to.
enum class Verdict { safe, no_quorum, unsafe, misconfigured };

inline Verdict verdict_of(const Diagnosis& diagnosis) {
  const auto nodes_with = [&](Finding::Severity severity) {
    return static_cast<std::size_t>(std::ranges::count_if(diagnosis.nodes, [&](const NodeDiagnosis& node) {
      return std::ranges::count(node.findings, severity, &Finding::severity) > 0;
    }));
  };
  const std::size_t misconfigured = nodes_with(Finding::Severity::misconfigured);
  if (diagnosis.usable < diagnosis.quorum) {
    return diagnosis.nodes.size() - misconfigured < diagnosis.quorum ? Verdict::misconfigured : Verdict::no_quorum;
  }
  if (nodes_with(Finding::Severity::unsafe) > 0) {
    return Verdict::unsafe;
  }
  return misconfigured > 0 ? Verdict::misconfigured : Verdict::safe;
}

}  // namespace redlock::cli
