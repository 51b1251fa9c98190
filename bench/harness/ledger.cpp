#include "harness/ledger.hpp"

#include <algorithm>
#include <functional>

namespace redlock::bench {

Ledger::Ledger(Cycles cycles)
    : failures_(static_cast<std::size_t>(std::ranges::count_if(cycles, &Cycle::failed))), grants_(std::move(cycles)) {
  std::erase_if(grants_, std::not_fn(&Cycle::held));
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

double Ledger::cycles(Window window) const {
  double sum = 0;
  for (const Cycle& cycle : grants_) {
    if (const std::int64_t inside = std::min(cycle.released, window.end) - std::max(cycle.asked, window.start);
        inside > 0) {
      sum += static_cast<double>(inside) / static_cast<double>(cycle.released - cycle.asked);
    }
  }
  return sum;
}

std::optional<double> Ledger::median_wait_us(Window window) const {
  std::vector<double> micros;
  for (const Cycle& cycle : grants_) {
    if (cycle.granted >= window.start && cycle.asked < window.end) {
      micros.push_back(static_cast<double>(cycle.granted - cycle.asked) / 1e3);
    }
  }
  if (micros.empty()) {
    return std::nullopt;
  }
  const auto middle = micros.begin() + (std::ssize(micros) / 2);
  std::ranges::nth_element(micros, middle);
  return *middle;
}

std::optional<double> Ledger::mean_hand_over_us(Window window) const {
  double micros = 0;
  double count = 0;
  for (std::size_t next = 1; next < grants_.size(); ++next) {
    if (window.contains(grants_[next].granted)) {
      micros += static_cast<double>(grants_[next].granted - grants_[next - 1].releasing) / 1e3;
      ++count;
    }
  }
  return count > 0 ? std::optional(micros / count) : std::nullopt;
}

}  // namespace redlock::bench
