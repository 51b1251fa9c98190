#pragma once

#include <optional>

#include "locks/lock_parts.hpp"

namespace redlock::core {

/// The time that an acquire or a hand-over has: its `wait`, and any stay after that. It also decides for how long the
/// call waits when no quorum can be asked.
class QuorumWait {
 public:
  QuorumWait(const LockParts& parts, Call& call, const Request& request);

  void begin();

  /// For when the call has ended.
  void end() { in_outage_.unlink(); }

  Instant arrival() const { return arrival_; }

  /// When the call makes its last attempt.
  Instant until() const { return until_; }

  /// When the call ends at the latest, as the nodes stand. Instant retries must fit in before this.
  Instant deadline() const { return nodes_.allow_for_connecting(deadline_); }

  /// Whether the call has a `wait`, or stays. An acquire then takes a ticket.
  bool waits() const { return wait_ > Millis::zero() || has_stayed_; }

  const Stay& stay() const { return stay_; }

  /// Nothing if a quorum can be asked now. Otherwise it is as `without_quorum`.
  std::optional<Result<Instant>> delay(bool waited_for_room);

  /// Until when the call waits for a change in the nodes, or why it fails. `lacks_only_time` means that a quorum could
  /// vote, but that the cluster time is too vague for a fence.
  Result<Instant> without_quorum(bool lacks_only_time);

  /// For a call that a quorum has refused, and whose wait is over. Returns whether it stays.
  bool stay_for_records(const Round& round);

 private:
  bool stay_for_guard();
  void stay_until(Instant end);

  const LockParts& parts_;
  const NodeGroup& nodes_;
  Millis wait_;
  std::optional<Millis> outage_wait_;
  Outage::Member in_outage_;
  Instant arrival_;
  Instant until_;
  Instant deadline_;
  Stay stay_;
  bool has_stayed_ = false;
};

}  // namespace redlock::core
