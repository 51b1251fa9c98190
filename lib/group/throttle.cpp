#include "group/throttle.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/rare_branch.hpp"

namespace redlock::core {
namespace {

constexpr Millis period_of_least_delay{10'000};
constexpr Millis memory_of_window{1000};

}  // namespace

Duration Throttle::least_delay() const {
  const Duration least = std::min(least_now_, least_before_);
  return least == Duration::max() ? Duration::zero() : least;
}

// A distant node gets more at first, since each doubling of the window takes it longer.
std::size_t Throttle::first_window() const {
  const auto distance = static_cast<std::size_t>(least_delay() / Millis(1));
  return std::clamp(config_.window * (4 + distance) / 64, least_window(), config_.window);
}

std::size_t Throttle::least_window() const {
  return std::min(std::max<std::size_t>(config_.window / 128, 16), config_.window);
}

std::size_t Throttle::window(Instant now) const { return now < in_use_until_ ? window_ : first_window(); }

void Throttle::on_answer(Instant sent, Instant now, std::size_t before, std::size_t after) {
  const Duration delay = now - sent;
  if (now >= period_end_) {
    least_before_ = std::exchange(least_now_, Duration::max());
    period_end_ = now + period_of_least_delay;
  }
  least_now_ = std::min(least_now_, delay);

  // A client that sends little has no part in the node's load, and learns nothing about it.
  window_ = window(now);
  if (2 * before < window_) {
    return;
  }
  in_use_until_ = now + memory_of_window + config_.node_timeout;
  const Duration queueing = delay - least_delay();
  const Duration tolerated = Duration(config_.node_timeout) / 5;
  if (queueing <= tolerated) {
    // While the node is far from its limit, the window doubles with each round trip.
    window_ = std::min(window_ + ((before - after) / (queueing <= tolerated / 2 ? 1 : 16)), config_.window);
    return;
  }
  overloaded_until_ = now + (2 * config_.node_timeout);
  // What was sent before the last cut cannot show whether that was enough.
  if (REDLOCK_RARE(sent >= last_cut_)) {
    const auto share =
        static_cast<std::size_t>(std::min<Duration::rep>(2 * queueing / std::max(tolerated, Duration(1)), 8));
    window_ = std::max(window_ / share, least_window());
    last_cut_ = now;
  }
}

}  // namespace redlock::core
