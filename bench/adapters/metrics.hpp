#pragma once

#include <atomic>
#include <chrono>
#include <iostream>
#include <memory>
#include <thread>

#include "redlock/client.hpp"

#ifdef REDLOCK_BENCH_PROMETHEUS
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "redlock/prometheus.hpp"
#endif

namespace redlock::bench {

/// Hooks that do as little as real ones could, so that the cost measured is the library's.
inline void add_hooks(Options& options) {
  options.on_event = [events = std::make_shared<std::atomic<std::uint64_t>>()](const Event&) {
    events->fetch_add(1, std::memory_order_relaxed);
  };
  options.on_log = [](LogLevel, std::string_view line) { std::clog << line << '\n'; };
}

/// Reads the metrics ten times a second, which is far more often than a monitoring system does.
inline std::jthread scrape(const Client& client) {
  return std::jthread([client](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
#ifdef REDLOCK_BENCH_PROMETHEUS
      prometheus::TextSerializer().Serialize(prometheus_collector(client).value()->Collect());
#else
      std::ignore = client.stats();
#endif
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  });
}

}  // namespace redlock::bench
