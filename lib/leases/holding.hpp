#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "calls/machine.hpp"
#include "leases/lease_state.hpp"
#include "protocol/bid.hpp"
#include "protocol/node_set.hpp"
#include "redlock/events.hpp"

namespace redlock::core {

class LeaseKeeper;

/// The one object for an attempt and, if that is granted, for the lease until its release has ended. As a machine it is
/// the timer for the lease's renewals and for its loss. A client may have millions, so it is small.
class Holding final : public Machine {
  /// `advance` shows how they follow each other. A release can end the machine in any phase after the first.
  enum class Phase : std::uint8_t {
    attempt,     ///< It has not been granted, and does not run.
    held,        ///< It waits for the time of its next renewal.
    renewing,    ///< The `Renewer` has it. It is `held` again when that renewal ends, either way.
    lost,        ///< It waits until its keys have run out.
    cleaned_up,  ///< Its records have been released. It waits for its holder to let go.
  };

  // These come first, where they fit into the padding of the base class.
  Phase phase_ = Phase::attempt;
  std::uint8_t failed_renewals_ = 0;

 public:
  Holding(LeaseKeeper& kept_by, Bid wanted, Terms kept_on)
      : keeper(kept_by), bid(std::move(wanted)), terms(std::move(kept_on)) {}

  // Any thread may read these after the grant, since they never change again.
  LeaseKeeper& keeper;
  Bid bid;
  const Terms terms;
  std::optional<std::int64_t> fence;
  Instant granted_at;

  LeaseState state;

  // The rest is for the engine's thread.

  /// The bid, as a share of the object that it is part of.
  static std::shared_ptr<const Bid> bid_of(const std::shared_ptr<Holding>& lease) { return {lease, &lease->bid}; }

  /// The ballot for a round that starts now. Its promise also covers every earlier round, answered or not.
  static Ballot next_ballot(const std::shared_ptr<Holding>& lease, Millis ttl);
  void count_versions_from(std::uint64_t version) { version_ = version; }

  /// Turns the attempt into a lease. `start` is that of the round that won it.
  static void grant(const std::shared_ptr<Holding>& lease, Instant start, NodeSet touched);

  void advance() override;
  void close() override;

  /// Declares the loss first if it is due, so that no late event can revive the lease.
  bool still_held();

  /// Stops the machine, since the holder has let go, in time or too late. Returns whether the lease was held until now.
  bool end(bool in_time);

  /// Called once the call that has released the lease, or handed it over, is done. The holder let go at `at`.
  void on_released(Instant at, bool in_time, const std::optional<Error>& error);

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

  void on_automatic_renewal_ended(bool renewed);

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
