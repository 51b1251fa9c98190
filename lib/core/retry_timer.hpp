#pragma once

#include "core/round.hpp"

namespace redlock::core {

class Context;

/// When a waiter claims next: on a quorum of notices, soon after a first notice, when the keys in its way expire, or
/// at its next poll. Notices are only hints, since other libraries send none.
class RetryTimer {
 public:
  /// A ticket lives for three times this long, so it survives two missed polls.
  static constexpr Millis longest_poll{1000};

  void on_attempt() { notices_ = {}; }
  void on_notice(const Context& context, Node node);
  void on_failure(const Context& context, const Round& round);

  Instant due(const Context& context) const;

 private:
  Instant poll_at_ = Instant::min();
  Duration back_off_ = Millis(40);
  Duration round_trip_{};
  NodeSet notices_;
  Instant first_notice_at_;
};

}  // namespace redlock::core
