#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/task.hpp"
#include "base/time.hpp"

namespace redlock::core {

/// The part of a lease that the holder's threads share with the engine. One atomic holds both the deadline and the way
/// the lease ended, so every thread agrees on whether a release, a loss or a renewal came first.
///
/// Running it as a task fires `lost_token()`.
class LeaseState final : public Task {
 public:
  enum class Release { in_time, after_loss, repeated };

  /// Until this is called the lease counts as lost.
  void grant(Instant valid_until, Millis stop_margin) {
    stop_margin_ = stop_margin;
    valid_until_ = valid_until.time_since_epoch().count();
  }

  /// Zero once the lease has ended. A thread that finds the time run out marks the lease as lost, so that a renewal
  /// which arrives a moment later cannot make it valid again.
  Duration remaining(Instant now) {
    std::int64_t until = valid_until_;
    while (is_live(until)) {
      const Duration left = Duration(until) - now.time_since_epoch();
      if (left > stop_margin_) {
        return left;
      }
      valid_until_.compare_exchange_strong(until, lost);
    }
    return {};
  }

  /// False if the lease has ended.
  bool renew(Instant valid_until) { return is_live(replace_if_live(valid_until.time_since_epoch().count())); }

  /// Returns whether `lost()` must fire. It must not if the lease was released in time.
  bool lose() { return replace_if_live(lost) != released; }

  Release release(Instant now) {
    if (remaining(now) > Duration::zero() && is_live(replace_if_live(released))) {
      return Release::in_time;
    }
    std::int64_t expected = lost;
    return valid_until_.compare_exchange_strong(expected, lost_and_released) ? Release::after_loss : Release::repeated;
  }

  bool is_released() const { return valid_until_ <= released; }

  /// A granted lease goes either to its caller, or to a `close` that comes before the caller has it. This is true for
  /// whichever of the two asks first.
  bool claim() { return !claimed_.exchange(true); }

  std::stop_token lost_token() { return signals().lost.get_token(); }

  /// For the library's own listeners. It fires once `lost_token()` is set, and ahead of the callbacks on that.
  std::stop_token first_token() { return signals().first.get_token(); }

  void run() override {
    Signals& both = signals();
    // libstdc++ and libc++ run the newest stop callback first, so this one fires `first` ahead of the user's. With any
    // other order it would still fire, only later.
    const std::stop_callback newest(both.lost.get_token(), [&both] { both.first.request_stop(); });
    both.lost.request_stop();
  }

 private:
  struct Signals {
    std::stop_source lost;
    std::stop_source first;
  };

  static constexpr std::int64_t lost = -1;
  static constexpr std::int64_t released = -2;
  static constexpr std::int64_t lost_and_released = -3;

  static bool is_live(std::int64_t until) { return until >= 0; }

  std::int64_t replace_if_live(std::int64_t next) {
    std::int64_t before = valid_until_;
    while (is_live(before) && !valid_until_.compare_exchange_weak(before, next)) {
    }
    return before;
  }

  // A stop source allocates, and most leases never need theirs.
  Signals& signals() {
    std::call_once(has_signals_, [this] { signals_ = std::make_unique<Signals>(); });
    return *signals_;
  }

  std::atomic<bool> claimed_ = false;
  std::once_flag has_signals_;
  std::unique_ptr<Signals> signals_;
  Duration stop_margin_{};
  std::atomic<std::int64_t> valid_until_ = lost;
};

}  // namespace redlock::core
