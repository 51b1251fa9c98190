#pragma once

#include <atomic>
#include <stop_token>
#include <string>
#include <utility>

#include "protocol/actions.hpp"

namespace redlock::client {

/// What a `Lease` and the I/O thread share. One atomic holds both the deadline and the way the lease ended, so
/// every thread agrees on whether a release, a loss or a renewal came first.
class LeaseState {
 public:
  using Instant = protocol::Instant;

  enum class Release { in_time, after_loss, repeated };

  LeaseState(const protocol::Granted& grant, std::string lock_name, protocol::Millis stop_margin, Instant now)
      : id(grant.call),
        name(std::move(lock_name)),
        bid(grant.bid),
        fence(grant.fence),
        granted_at(now),
        stop_margin_(stop_margin),
        valid_until_(grant.valid_until.time_since_epoch().count()) {}

  const protocol::Id id;
  const std::string name;
  const std::shared_ptr<const protocol::Bid> bid;
  const std::optional<std::int64_t> fence;
  const Instant granted_at;
  std::stop_source lost_signal;

  /// Zero once the lease has ended. Whoever sees the time run out ends it, so that no renewal can undo that answer.
  protocol::Duration remaining(Instant now) {
    std::int64_t until = valid_until_;
    while (is_live(until)) {
      const protocol::Duration left = protocol::Duration(until) - now.time_since_epoch();
      if (left > stop_margin_) {
        return left;
      }
      valid_until_.compare_exchange_strong(until, lost);
    }
    return {};
  }

  /// False if the lease has ended.
  bool renew(Instant valid_until) { return is_live(replace_if_live(valid_until.time_since_epoch().count())); }

  /// False if the lease was released in time, which leaves nothing to signal.
  bool lose() { return replace_if_live(lost) != released; }

  Release release(Instant now) {
    if (remaining(now) > protocol::Duration::zero() && is_live(replace_if_live(released))) {
      return Release::in_time;
    }
    std::int64_t expected = lost;
    return valid_until_.compare_exchange_strong(expected, lost_and_released) ? Release::after_loss : Release::repeated;
  }

  bool is_released() const { return valid_until_ <= released; }

  /// True for the first who asks: the caller that is handed the lease, or a `close` that comes before that.
  bool claim() { return !claimed_.exchange(true); }

 private:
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

  const protocol::Duration stop_margin_;
  std::atomic<std::int64_t> valid_until_;
  std::atomic<bool> claimed_ = false;
};

}  // namespace redlock::client
