#pragma once

#include "protocol/context.hpp"

namespace redlock::protocol {

class Holding;

/// One round that extends a lease.
///
/// It succeeds if a quorum holds the token now and one of them did before. So a lease won on a bare quorum survives
/// the death of a node, and one that has expired is never taken again in silence.
class Renewal final : public Machine {
 public:
  enum class For { watchdog, caller };

  Renewal(Context& context, Id id, Id lease, Millis ttl, For whom)
      : Machine(context, id), lease_(lease), ttl_(ttl), whom_(whom) {}

  void advance() override;
  void close() override;
  bool may_resend() override { return held_lease() != nullptr; }

 private:
  Holding* held_lease() const;
  void count_votes(Holding& lease);
  void fail(Holding& lease);
  void finish(Holding* lease, Result<void> result);

  Id lease_;
  Millis ttl_;
  For whom_;
};

}  // namespace redlock::protocol
