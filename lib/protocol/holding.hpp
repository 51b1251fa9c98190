#pragma once

#include <memory>

#include "protocol/context.hpp"
#include "protocol/request.hpp"

namespace redlock::protocol {

/// A lease from its grant to its release: the watchdog that starts renewals, and the timer that declares loss.
class Holding final : public Machine {
 public:
  /// `start` is that of the round that won the lease.
  Holding(Context& context, Id id, std::shared_ptr<const Bid> bid, const Terms& terms, NodeSet touched, Instant start);

  void advance() override;
  void close() override;

  /// Declares the loss first if it is due, so that no late event can revive the lease.
  bool still_held();

  /// Final. The keys stay, since the holder's work may be winding down.
  void lose(LossReason reason);

  Instant valid_until() const;
  Instant lost_at() const { return valid_until() - terms_.stop_margin; }
  const std::shared_ptr<const Bid>& bid() const { return bid_; }

  /// The nodes that may have the token.
  NodeSet touched() const { return touched_; }
  void touch(NodeSet nodes) { touched_ = touched_ | nodes; }

  void on_renewed(Instant start, Millis ttl);
  void on_watchdog_done(bool renewed);

 private:
  void schedule_renewal();

  std::shared_ptr<const Bid> bid_;
  Terms terms_;
  NodeSet touched_;
  Instant keys_last_until_;
  Instant hold_until_;
  Instant renew_at_ = never;
  Duration back_off_{};
  bool renewing_ = false;
  bool lost_ = false;
};

}  // namespace redlock::protocol
