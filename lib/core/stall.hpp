#pragma once

#include "core/round.hpp"

namespace redlock::core {

class Context;

/// For how long one reservation has kept a line of callers from names or permits that stand open.
///
/// A waiter for several names reserves the open ones. If the holder that it waits for wants one of those too, neither
/// would ever move. No node can see that, so a caller that has stalled for long enough passes the reservation.
class Stall {
 public:
  /// Such a cycle needs a caller that holds a lease. A client with none may still act for a process that has one.
  static constexpr Millis patience_of_a_holder{1'000};
  static constexpr Millis patience_of_others{10'000};
  static constexpr Millis longest_deference{30'000};

  void on_refusal(const Round& round, Instant now);

  /// 0 if there has been none.
  NodeTime reservation() const { return reservation_; }

  /// From when a caller may pass it. The two times are those of its arrival, here and on its ticket.
  Instant passable_at(const Context& context, Instant arrival, NodeTime ticket_time) const;

 private:
  NodeTime reservation_ = 0;
  Instant since_ = never;
};

}  // namespace redlock::core
