#pragma once

#include <memory>

#include "calls/call.hpp"
#include "leases/holding.hpp"

namespace redlock::core {

/// One round that extends a lease, if `Votes::token_is_kept`. If a quorum lacked the token, the lease is lost. A
/// caller's renewal waits for connections, and repeats its round if they end under it. An automatic one fails, and its
/// lease tries again.
class Renewal final : public VoidCall {
 public:
  Renewal(std::shared_ptr<Holding> lease, Millis ttl, Origin origin);

  void begin() override { deadline_ = now() + config().node_timeout; }
  void advance() override;
  bool may_resend() override { return lease_->still_held(); }

 private:
  enum class Phase { waiting, voting };

  Instant deadline() const;
  void try_to_send();
  void act_on_votes();
  void fail(Error failure);
  void on_finished() override;

  Phase phase_ = Phase::waiting;
  Origin origin_;
  std::shared_ptr<Holding> lease_;
  Millis ttl_;
  Instant deadline_;
};

}  // namespace redlock::core
