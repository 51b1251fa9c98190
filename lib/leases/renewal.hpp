#pragma once

#include <memory>

#include "calls/call.hpp"

namespace redlock::core {

class Holding;

/// One round that extends a lease.
///
/// It succeeds if a quorum holds the token now and one of them did before. So a lease won on a bare quorum survives
/// the death of a node, and one that has expired is never taken again in silence.
class Renewal final : public VoidCall {
 public:
  Renewal(std::shared_ptr<Holding> lease, Millis ttl, Origin origin)
      : lease_(std::move(lease)), ttl_(ttl), origin_(origin) {}

  void begin() override;
  void advance() override;
  bool may_resend() override;

 private:
  void try_to_send();
  void count_votes();
  void fail(Error failure);
  void on_finished(Context& context) override;

  std::shared_ptr<Holding> lease_;
  Millis ttl_;
  Origin origin_;
  Instant deadline_;
};

}  // namespace redlock::core
