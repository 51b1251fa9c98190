#pragma once

#include <map>
#include <optional>

#include "calls/call.hpp"

namespace redlock::core {

/// Ends the calls that have an `outage_wait`, once they have been without a quorum for that long.
///
/// An outage shows in one of two ways: too few nodes answer, or they answer every attempt with an error. A waiter may
/// send nothing for a second, and a frozen node shows only by not answering. So while there are such calls, idle nodes
/// are pinged.
class Outage {
 public:
  /// A call's entry. It leaves by `unlink`.
  struct Member : Listed<Member> {
    explicit Member(Call& owner) : call(owner) {}

    Call& call;
    Instant arrival;
  };

  explicit Outage(NodeGroup& nodes) : nodes_(nodes) {}

  /// For a call that has just arrived.
  void add(Member& member, Millis outage_wait);

  // A quorum has voted on some attempt, or has not.
  void on_quorum() { errors_.reset(); }
  void on_no_quorum(Error failure);

  /// Only another attempt can show whether the errors go on. So a waiter that has met no quorum tries again by then.
  Instant next_ping() const { return ping_at_; }

  Instant next_due() const;
  void act();

 private:
  using Members = List<Member, Member>;

  /// An unbroken run of attempts that have met no quorum.
  struct Errors {
    Instant first;
    Instant last;
    Error latest;
  };

  Instant silent_since() const;
  Instant limit_of(Millis outage_wait, const Members& members, Instant silent_since) const;
  bool may_answer() const;
  Millis allowance(Millis outage_wait) const;
  void plan_ping(Millis outage_wait);

  NodeGroup& nodes_;
  std::map<Millis, Members> by_wait_;  ///< Each list is in order of arrival.
  Instant silent_since_ = never;       ///< As of the last `act`.
  Instant ping_at_ = never;
  std::optional<Errors> errors_;
};

}  // namespace redlock::core
