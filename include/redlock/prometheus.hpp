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
/// `labels` go on every series. It refuses those that `metrics_of` does, in redlock/metrics.hpp.
[[nodiscard]] REDLOCK_API Result<std::shared_ptr<prometheus::Collectable>> prometheus_collector(
    const Client& client, const prometheus::Labels& labels = {});

}  // namespace redlock
