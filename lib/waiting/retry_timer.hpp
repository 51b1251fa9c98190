#pragma once

#include <algorithm>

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

  /// An attempt with a `gap` of several times the least counts as that many towards `longest_run`.
  void on_attempt(Instant now, Millis gap = least_gap) {
    notices_ = {};
    allowed_at_ = std::max(allowed_at_, now - ((longest_run - 1) * least_gap)) + gap;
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

  Instant due(Quorum quorum, Instant now) const {
    if (quorum.is_met_by(notices_)) {
      return std::max(now, allowed_at_);
    }
    // After one notice the others should be close behind. They are not waited for long, since a node keeps a ticket for
    // only 100 ms after its notice.
    const Duration patience = std::min<Duration>(Millis(1) + (2 * round_trip_), scheduling_slack);
    return std::max(notices_.empty() ? poll_at_ : std::min(poll_at_, first_notice_at_ + patience), allowed_at_);
  }

 private:
  Instant allowed_at_ = Instant::min();
  Instant poll_at_ = Instant::min();
  Duration round_trip_{};
  NodeSet notices_;
  Instant first_notice_at_;
};

}  // namespace redlock::core
