#pragma once

// Needs prometheus-cpp, and the target `redlock::prometheus`.

#include <prometheus/collectable.h>
#include <prometheus/labels.h>

#include <memory>

#include "redlock/client.hpp"
#include "redlock/error.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// Serves `client.stats()` as the metrics in docs/metrics.md. Give it to `prometheus::Exposer::RegisterCollectable`,
/// and keep it: the exposer holds it weakly. It is thread-safe, does work only when scraped, and keeps the client open.
///
/// `labels` go on every series, to tell apart several clients in one process. Fails with `invalid_argument` if one's
/// name is not valid in Prometheus, or is one that the metrics use: le, node, outcome, reason or state.
[[nodiscard]] REDLOCK_API Result<std::shared_ptr<prometheus::Collectable>> prometheus_collector(
    const Client& client, const prometheus::Labels& labels = {});

}  // namespace redlock
