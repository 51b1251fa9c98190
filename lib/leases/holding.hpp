#pragma once

#include <memory>
#include <optional>

#include "calls/machine.hpp"
#include "leases/lease_state.hpp"
#include "protocol/commands.hpp"
#include "redlock/events.hpp"
#include "redlock/export.hpp"

namespace redlock::core {

class Release;

/// The one object for an attempt and, if that is granted, for the lease until its release has ended. As a machine it is
/// the timer for its renewals and for its loss. A client may have millions, so it is small.
class REDLOCK_INTERNAL_API Holding final : public Machine {
  // These come first, where they fit into the end of the base class.
  bool renewing_ = false;
  bool has_cleaned_up_ = false;
  std::uint8_t failed_renewals_ = 0;

 public:
  Holding(Bid wanted, Terms kept_on) : bid(std::move(wanted)), terms(std::move(kept_on)) {}

  // Any thread may read these after the grant, since they never change again.
  Bid bid;
  const Terms terms;
  std::optional<std::int64_t> fence;
  Instant granted_at;

  LeaseState state;

  /// The bid, as a share of the object that it is part of.
  static std::shared_ptr<const Bid> bid_of(const std::shared_ptr<Holding>& lease) { return {lease, &lease->bid}; }

  /// Ends the lease at once, on any thread, and returns the call that deletes its keys. Null if it was released before.
  static std::shared_ptr<Release> release(const std::shared_ptr<Holding>& lease, Instant now);

  // The rest is for the engine's thread.

  /// What the record must say for a round that starts now. It covers every earlier round, answered or not.
  Promise promise(const Context& context, Millis ttl);

  void count_versions_from(std::uint64_t version) { version_ = version; }

  /// Turns the attempt into a lease. `start` is that of the round that won it.
  static void grant(const std::shared_ptr<Holding>& lease, Context& context, Instant start, NodeSet touched);

  void advance() override;
  void close() override;

  /// Declares the loss first if it is due, so that no late event can revive the lease.
  bool still_held();

  /// Stops the lease, whose holder has let go of it in time or too late. Returns whether it was held until now.
  bool end(bool in_time);

  /// A loss is final. The keys stay for their ttl, since the holder's work may be winding down.
  void lose(LossReason reason);
  std::optional<LossReason> loss() const { return loss_; }

  Instant valid_until() const;
  Instant lost_at() const { return valid_until() - terms.stop_margin; }

  /// The nodes that may have the token.
  NodeSet touched() const { return touched_; }
  void touch(NodeSet nodes) { touched_ = touched_ | nodes; }

  /// False if the holder has ended the lease in the meantime, by releasing it or by seeing it run out.
  bool on_renewed(Instant start, Millis ttl);
  void on_watchdog_done(bool renewed);

 private:
  std::shared_ptr<Holding> share() { return {self(), this}; }
  void schedule_renewal();
  void clean_up_once_run_out();

  NodeSet touched_;
  Instant keys_last_until_;
  Instant promised_until_ = Instant::min();
  std::uint64_t version_ = 0;
  Instant renew_at_ = never;
  std::optional<LossReason> loss_;
};

}  // namespace redlock::core
