#include "harness/tail.hpp"

#include <algorithm>
#include <limits>

namespace redlock::bench {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr std::size_t least_beyond = 5;

}  // namespace

Tail::Tail(const Turn& turn, const Cycles& cycles) {
  std::int64_t last_answer = 0;
  for (const Cycle& cycle : cycles) {
    micros_.push_back(cycle.failed() ? never : static_cast<double>(cycle.granted - cycle.asked) / 1e3);
    last_answer = std::max({last_answer, cycle.granted, cycle.released});
  }
  hung_ = std::ssize(cycles) < turn.calls() && last_answer < turn.end;
  micros_.resize(static_cast<std::size_t>(turn.calls()), never);
  std::ranges::sort(micros_);
}

std::size_t Tail::failures() const { return static_cast<std::size_t>(std::ranges::count(micros_, never)); }

std::optional<double> Tail::percentile_us(std::size_t one_in) const {
  const std::size_t beyond = calls() / one_in;
  return beyond < least_beyond ? std::nullopt : std::optional(micros_[calls() - beyond - 1]);
}

}  // namespace redlock::bench
