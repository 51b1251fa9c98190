// Durations as Go, systemd and sleep spell them.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "redlock/options.hpp"

namespace redlock {
namespace {

using Cause = tl::unexpected<const char*>;

std::optional<double> milliseconds_in(std::string_view unit) {
  // Go takes both the micro sign and the Greek mu. Months and years have no fixed length.
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({
      {"ns nsec nanosecond nanoseconds", 1e-6},
      {"us \xC2\xB5s \xCE\xBCs usec microsecond microseconds", 1e-3},
      {"ms msec msecs millis millisecond milliseconds", 1},
      {"s sec secs second seconds", 1e3},
      {"m min mins minute minutes", 60e3},
      {"h hr hrs hour hours", 3600e3},
      {"d day days", 86'400e3},
      {"w week weeks", 604'800e3},
  });
  const std::string word = core::lower_case(unit);
  for (const auto& [names, scale] : units) {
    if (core::is_among(names, word)) {
      return scale;
    }
  }
  return std::nullopt;
}

// On failure, the error is the text to append to "is not a duration", and may be empty.
tl::expected<double, const char*> sum_of_parts(std::string_view text) {
  if (text.find(',') != std::string_view::npos) {
    return Cause(": a comma may mark decimals or thousands, so use a point or nothing");
  }
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  double sum = 0;
  for (bool is_first = true; is_first || !text.empty(); is_first = false) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    const std::optional<double> number = core::number_in<double>(digits);
    if (!number) {
      return Cause("");
    }
    text = core::trimmed(text.substr(digits.size()));
    const std::string_view unit = text.substr(0, text.find_first_of("0123456789. \t"));
    text = core::trimmed(text.substr(unit.size()));
    // "1h30" is refused as ambiguous: systemd reads the 30 as seconds, but people mean minutes.
    if (unit.empty() && !(is_first && text.empty())) {
      return Cause(": one of its numbers has no unit");
    }
    const std::optional<double> scale = milliseconds_in(unit.empty() ? "s" : unit);
    if (!scale) {
      return Cause(": the units are ns, us, ms, s, m, h, d and w");
    }
    sum += *number * *scale;
  }
  if (sum > 1e13) {
    return Cause(": it is over 316 years");
  }
  return sum;
}

}  // namespace

Result<std::chrono::milliseconds> parse_duration(std::string_view text) {
  const auto sum = sum_of_parts(core::trimmed(text));
  if (!sum) {
    return tl::unexpected(
        Error(Errc::invalid_argument,
              fmt::format("{} is not a duration{}. Write 250ms, 30s, 1.5m or 1h30m; a bare number is seconds.",
                          core::quoted(text), sum.error())));
  }
  // Zero means "do not wait", so nothing above it rounds to it.
  return std::chrono::milliseconds(std::max(std::llround(*sum), *sum > 0 ? 1LL : 0LL));
}

}  // namespace redlock
