#pragma once

#include <map>
#include <optional>

#include "base/list.hpp"
#include "base/time.hpp"
#include "redlock/error.hpp"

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

  // Nodes that answer every attempt with an error are no quorum either. Only further attempts show when that ends, so
  // a waiter that has met none tries again by the next ping.
  void on_quorum() { errors_.reset(); }
  void on_no_quorum(Error failure);
  Instant next_ping() const { return ping_at_; }

  Instant next_due() const;
  void act();

 private:
  using Calls = List<LockCall, FailsInOutage>;

  /// A run of attempts that have met no quorum.
  struct Errors {
    Instant first;
    Instant last;
    Error latest;
  };

  Instant began() const;
  Instant limit_of(Millis outage_wait, const Calls& calls, Instant silent_since) const;
  Millis allowance(Millis outage_wait) const;
  void plan_ping(Millis outage_wait);

  Context& context_;
  std::map<Millis, Calls> by_wait_;
  Instant began_ = never;  ///< As of the last `act`.
  Instant ping_at_ = never;
  std::optional<Errors> errors_;
};

}  // namespace redlock::core
