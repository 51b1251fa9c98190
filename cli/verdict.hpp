#pragma once

#include <algorithm>

#include "redlock/inspect.hpp"

namespace redlock::cli {

/// The overall result of a diagnosis.
enum class Verdict { safe, no_quorum, unsafe, misconfigured };

inline Verdict verdict_of(const Diagnosis& diagnosis) {
  const auto found = [&](Finding::Severity severity) {
    return std::ranges::count(diagnosis.findings, severity, &Finding::severity) > 0 ||
           std::ranges::any_of(diagnosis.nodes, [&](const NodeDiagnosis& node) {
             return std::ranges::count(node.findings, severity, &Finding::severity) > 0;
           });
  };
  const bool has_quorum = diagnosis.usable >= diagnosis.quorum;
  if (has_quorum && found(Finding::Severity::unsafe)) {
    return Verdict::unsafe;
  }
  if (found(Finding::Severity::misconfigured)) {
    return Verdict::misconfigured;
  }
  return has_quorum ? Verdict::safe : Verdict::no_quorum;
}

}  // namespace redlock::cli
