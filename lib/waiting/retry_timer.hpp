#pragma once

#include <algorithm>

#include "base/entropy.hpp"
#include "protocol/config.hpp"

namespace redlock::core {

/// When a waiter or a watcher asks the nodes next: on notices from a quorum, soon after a first notice, or at its next
/// poll. Notices are only hints, since they can be lost, and other libraries send none.
class RetryTimer {
 public:
  /// A ticket lives for three times this long, so it survives two missed polls.
  static constexpr Millis longest_poll{1000};

  /// Whatever the nodes say, a caller makes at most this many attempts in a row, and then one per `least_gap`.
  static constexpr int longest_run = 64;
  static constexpr Millis least_gap{10};

  /// A watcher passes its own limits in place of those two.
  void on_attempt(Instant now, Millis gap = least_gap, int run = longest_run) {
    notices_ = {};
    allowed_at_ = std::max(allowed_at_, now - ((run - 1) * gap)) + gap;
  }

  /// The time until a poll of a caller that expects a notice. It varies, so that clients do not poll in step.
  static Duration until_poll(Entropy& entropy) {
    return (longest_poll * 3 / 5) + jittered(longest_poll * 2 / 5, entropy);
  }

  void on_notice(Node node, Instant now) {
    first_notice_at_ = notices_.empty() ? now : first_notice_at_;
    notices_.add(node);
  }

  /// `round_trip` is how long the last attempt took.
  void poll_at(Instant time, Duration round_trip) {
    poll_at_ = time;
    round_trip_ = round_trip;
  }

  /// The earliest time for another attempt, by the limit on their rate.
  Instant allowed_at() const { return allowed_at_; }

  bool has_notice() const { return !notices_.empty(); }

  Instant due(Quorum quorum, Instant now) const {
    return std::min(std::max(poll_at_, allowed_at_), due_by_notices(quorum, now));
  }

  Instant due_by_notices(Quorum quorum, Instant now) const {
    if (notices_.empty()) {
      return never;
    }
    return std::max(quorum.is_met_by(notices_) ? now : first_notice_at_ + patience(), allowed_at_);
  }

  /// After one notice the others should be close behind. They are waited for only this long, since a node keeps a
  /// ticket for only a short time after its notice.
  Duration patience() const { return std::min<Duration>(Millis(1) + (2 * round_trip_), scheduling_slack); }

 private:
  Instant allowed_at_ = Instant::min();
  Instant poll_at_ = Instant::min();
  Duration round_trip_{};
  NodeSet notices_;
  Instant first_notice_at_;
};

}  // namespace redlock::core
