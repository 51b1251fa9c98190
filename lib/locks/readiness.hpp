#pragma once

#include "locks/lock_parts.hpp"

namespace redlock::core {

/// A call to `wait_ready`.
class Readiness final : public VoidCall {
 public:
  Readiness(const LockParts& parts, Millis timeout)
      : VoidCall(parts.leases.dispatcher), stays_(parts.stays), timeout_(timeout) {}

  void begin() override;
  void advance() override;
  bool has_stayed() const override { return stay_.has_begun(); }

 private:
  /// It goes back to `waiting_for_quorum` if the quorum has gone again while it waited for the stragglers.
  enum class Phase {
    waiting_for_quorum,
    /// A quorum can vote, or too many nodes are misconfigured for one. The nodes that are about to answer get up to
    /// `node_timeout`, so that the first lease is on them too, and so that every misconfigured node has been reported.
    waiting_for_stragglers,
  };

  bool is_ruled_out() const;
  bool has_stragglers() const;

  StayRules& stays_;
  Phase phase_ = Phase::waiting_for_quorum;
  Millis timeout_;
  Instant deadline_;
  Instant stragglers_until_;
  Stay stay_;
};

}  // namespace redlock::core
