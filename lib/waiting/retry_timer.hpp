#pragma once

#include "group/round.hpp"

namespace redlock::core {

class Context;

/// When a waiter claims next: on a quorum of notices, soon after a first notice, when the holder should have renewed,
/// when what is in its way has ended, or at its next poll. Notices are only hints, since other libraries send none.
class RetryTimer {
 public:
  /// A ticket lives for three times this long, so it survives two missed polls.
  static constexpr Millis longest_poll{1000};

  /// Whatever the nodes say, a caller makes at most this many attempts in a row, and then one per `least_gap`.
  static constexpr int longest_run = 64;
  static constexpr Millis least_gap{10};

  /// A longer `gap` makes the run shorter in proportion.
  void on_attempt(const Context& context, Millis gap = least_gap);
  void on_notice(const Context& context, Node node);

  /// The lock's holder in this client is sending its release. A claim can follow that in the same write.
  void on_release() { follows_release_ = true; }

  void on_failure(const Context& context, const Round& round);

  /// For a watcher, which has no refusal to go by.
  void poll_at(Instant time, Duration round_trip) {
    poll_at_ = time;
    round_trip_ = round_trip;
  }

  Instant due(const Context& context) const;
  bool allows_attempt(Instant now) const { return allowed_at_ <= now; }

 private:
  Instant wanted_at(const Context& context) const;

  Instant allowed_at_ = Instant::min();
  Instant poll_at_ = Instant::min();
  Duration back_off_ = Millis(40);
  Duration round_trip_{};
  NodeSet notices_;
  Instant first_notice_at_;
  bool is_first_in_queue_ = false;
  bool follows_release_ = false;
};

}  // namespace redlock::core
