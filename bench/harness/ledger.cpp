#include "harness/ledger.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <ranges>

namespace redlock::bench {

Ledger::Ledger(std::vector<Cycle> cycles)
    : grants_(std::move(cycles)), failures_(std::erase_if(grants_, std::mem_fn(&Cycle::failed))) {
  std::ranges::sort(grants_, {}, &Cycle::granted);
}

std::size_t Ledger::overlaps() const {
  std::size_t count = 0;
  std::int64_t held_until = 0;
  for (const Cycle& cycle : grants_) {
    count += cycle.granted < held_until ? 1 : 0;
    held_until = std::max(held_until, cycle.releasing);
  }
  return count;
}

std::size_t Ledger::grants(Window window) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(grants_, [&](const Cycle& cycle) { return window.contains(cycle.granted); }));
}

std::size_t Ledger::owner_changes(Window window) const {
  std::size_t count = 0;
  for (std::size_t next = 1; next < grants_.size(); ++next) {
    count += window.contains(grants_[next].granted) && grants_[next].caller != grants_[next - 1].caller ? 1 : 0;
  }
  return count;
}

std::size_t Ledger::out_of_turn(Window window, std::chrono::nanoseconds margin) const {
  std::size_t count = 0;
  std::int64_t first_asked = std::numeric_limits<std::int64_t>::max();
  for (const Cycle& cycle : grants_ | std::views::reverse) {
    count += window.contains(cycle.granted) && first_asked < cycle.asked - margin.count() ? 1 : 0;
    first_asked = std::min(first_asked, cycle.asked);
  }
  return count;
}

Waits Ledger::waits(Window window) const {
  std::vector<double> micros;
  for (const Cycle& cycle : grants_) {
    if (cycle.granted >= window.start && cycle.asked < window.end) {
      micros.push_back(static_cast<double>(cycle.granted - cycle.asked) / 1e3);
    }
  }
  if (micros.empty()) {
    return {};
  }
  std::ranges::sort(micros);
  return {.mean_us = std::reduce(micros.begin(), micros.end()) / static_cast<double>(micros.size()),
          .p50_us = micros[micros.size() / 2],
          .p99_us = micros[micros.size() * 99 / 100]};
}

}  // namespace redlock::bench
