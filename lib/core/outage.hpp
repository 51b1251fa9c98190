#pragma once

#include <map>

#include "core/list.hpp"
#include "core/time.hpp"

namespace redlock::core {

class Context;
class LockCall;
struct FailsInOutage;

/// Ends the calls that have an `outage_wait`, once they have been without a quorum for that long.
///
/// A waiter may send nothing for a second, and a frozen node shows only by not answering. So while there are such
/// calls, idle nodes are asked for the time.
class Outage {
 public:
  explicit Outage(Context& context) : context_(context) {}

  /// The call leaves by `unlink`. Calls must be added in order of arrival.
  void add(LockCall& call, Millis outage_wait);

  Instant next_due() const;
  void act();

 private:
  using Calls = List<LockCall, FailsInOutage>;

  Instant began() const;
  Instant limit_of(Millis outage_wait, const Calls& calls) const;
  Millis allowance(Millis outage_wait) const;
  void plan_ping(Millis outage_wait);

  Context& context_;
  std::map<Millis, Calls> by_wait_;
  Instant began_ = never;  ///< As of the last `act`.
  Instant ping_at_ = never;
};

}  // namespace redlock::core
