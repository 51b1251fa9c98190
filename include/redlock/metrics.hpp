#pragma once

// A client's `Stats` under the names in docs/metrics.md, for any monitoring system. It needs no other library.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "redlock/error.hpp"
#include "redlock/export.hpp"
#include "redlock/stats.hpp"

namespace redlock {

struct Metric {
  enum class Type { counter, gauge, histogram };
  using Labels = std::vector<std::pair<std::string, std::string>>;  ///< Names and values.

  struct Series {
    Labels labels{};
    double value = 0;       ///< For a counter or a gauge.
    Histogram histogram{};  ///< For a histogram.
  };

  std::string name{};
  std::string help{};
  Type type{};
  std::vector<Series> series{};
};

/// `labels` go on every series, to tell apart several clients in one process. Fails with `invalid_argument` if one's
/// name is not valid in Prometheus, or is one that the metrics use: le, node, outcome, reason or state.
[[nodiscard]] REDLOCK_API Result<std::vector<Metric>> metrics_of(const Stats& stats,
                                                                 const std::map<std::string, std::string>& labels = {});

/// The body of a /metrics page, whose content type is "text/plain; version=0.0.4".
[[nodiscard]] REDLOCK_API std::string prometheus_text(const std::vector<Metric>& metrics);

}  // namespace redlock
