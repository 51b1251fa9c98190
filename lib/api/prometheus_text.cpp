#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "redlock/metrics.hpp"

namespace redlock {
namespace {

std::string label_text(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char letter : value) {
    if (letter == '\\' || letter == '"' || letter == '\n') {
      text += '\\';
    }
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

std::string sample_line(std::string_view name, const Metric::Labels& labels, double value) {
  std::vector<std::string> texts;
  texts.reserve(labels.size());
  for (const auto& [label, text] : labels) {
    texts.push_back(label_text(label, text));
  }
  return texts.empty() ? fmt::format("{} {}\n", name, value)
                       : fmt::format("{}{{{}}} {}\n", name, fmt::join(texts, ","), value);
}

std::string histogram_lines(const std::string& name, const Metric::Series& series) {
  std::string lines;
  double count = 0;
  Metric::Labels labels = series.labels;
  std::string& bound = labels.emplace_back("le", "").second;
  for (std::size_t i = 0; i < series.histogram.counts.size(); ++i) {
    count += static_cast<double>(series.histogram.counts[i]);
    bound = i < Histogram::bounds.size() ? fmt::to_string(Histogram::bounds[i]) : "+Inf";
    lines += sample_line(name + "_bucket", labels, count);
  }
  return lines + sample_line(name + "_sum", series.labels, series.histogram.sum.count()) +
         sample_line(name + "_count", series.labels, count);
}

}  // namespace

std::string prometheus_text(const std::vector<Metric>& metrics) {
  constexpr std::array<std::string_view, 3> types{"counter", "gauge", "histogram"};
  std::string page;
  for (const Metric& metric : metrics) {
    page += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help,
                        types.at(static_cast<std::size_t>(metric.type)));
    for (const Metric::Series& series : metric.series) {
      page += metric.type == Metric::Type::histogram ? histogram_lines(metric.name, series)
                                                     : sample_line(metric.name, series.labels, series.value);
    }
  }
  return page;
}

}  // namespace redlock
