#include <prometheus/metric_family.h>

#include <array>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "redlock/metrics.hpp"
#include "redlock/prometheus.hpp"

namespace redlock {
namespace {

using prometheus::MetricType;

prometheus::ClientMetric::Histogram histogram_of(const Histogram& source) {
  prometheus::ClientMetric::Histogram histogram;
  histogram.sample_sum = source.sum.count();
  for (std::size_t i = 0; i < source.counts.size(); ++i) {
    histogram.sample_count += source.counts[i];
    const bool last = i == Histogram::bounds.size();
    histogram.bucket.push_back({.cumulative_count = histogram.sample_count,
                                .upper_bound = last ? std::numeric_limits<double>::infinity() : Histogram::bounds[i]});
  }
  return histogram;
}

prometheus::MetricFamily family_of(const Metric& metric) {
  constexpr std::array types{MetricType::Counter, MetricType::Gauge, MetricType::Histogram};
  prometheus::MetricFamily family{
      .name = metric.name, .help = metric.help, .type = types.at(static_cast<std::size_t>(metric.type)), .metric = {}};
  for (const Metric::Series& series : metric.series) {
    prometheus::ClientMetric& copy = family.metric.emplace_back();
    for (const auto& [name, value] : series.labels) {
      copy.label.push_back({name, value});
    }
    if (metric.type == Metric::Type::histogram) {
      copy.histogram = histogram_of(series.histogram);
    } else {
      copy.counter.value = copy.gauge.value = series.value;
    }
  }
  return family;
}

class Collector final : public prometheus::Collectable {
 public:
  Collector(const Client& client, prometheus::Labels labels) : client_(client), labels_(std::move(labels)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::vector<Metric> metrics = metrics_of(client_.stats(), labels_).value();
    std::vector<prometheus::MetricFamily> families;
    families.reserve(metrics.size());
    for (const Metric& metric : metrics) {
      families.push_back(family_of(metric));
    }
    return families;
  }

 private:
  Client client_;
  prometheus::Labels labels_;
};

}  // namespace

Result<std::shared_ptr<prometheus::Collectable>> prometheus_collector(const Client& client,
                                                                      const prometheus::Labels& labels) {
  // Empty stats are enough to check the labels.
  if (const auto checked = metrics_of(Stats(), labels); !checked) {
    return tl::unexpected(checked.error());
  }
  return std::make_shared<Collector>(client, labels);
}

}  // namespace redlock
