#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "leases/holding.hpp"
#include "leases/lease_keeper.hpp"

namespace redlock::core {

/// The attempts of one acquire or hand-over. Each has a fresh token, so that a late clean-up of one cannot delete the
/// keys of the next. Each has a `Holding` of its own too, since that clean-up still needs the old bid. Standing claims
/// that have no clean-up between them are one attempt.
class Attempts {
 public:
  Attempts(LeaseKeeper& keeper, Request request) : keeper_(keeper), request_(std::move(request)) {}

  /// Makes the first attempt from the request. Its token is empty until `draw_token`.
  void begin();
  bool has_begun() const { return !request_; }

  const std::shared_ptr<Holding>& latest() const { return latest_; }
  Bid& bid() const { return latest_->bid; }

  /// Called once there is a quorum and room for an attempt.
  void on_attempt() const;

  /// Gives the next attempt its token.
  void draw_token();

  /// The ballot of the latest attempt, for a round that is about to be sent to these nodes.
  Ballot ballot_for(NodeSet to);

  /// The nodes that may have a key or a ticket of any of the attempts.
  NodeSet touched() const { return touched_; }

  /// From then on, a lease would be lost at once if it was won by a round with this start.
  Instant useless_at(Instant start) const;

  /// Turns the latest attempt into a lease.
  void grant(Instant start) const { Holding::grant(latest_, start, touched_); }

  /// Once the call has ended without an error, this is the lease. Whoever takes it must `claim` its state.
  std::shared_ptr<Holding> take_lease() { return std::move(latest_); }

  /// Sends the release of the latest attempt to every node that may have something of this call.
  void clean_up() const;

  /// Reports an acquire that has ended.
  void report(Instant arrival, const std::optional<Error>& error, bool contended, std::string_view previous_token = {});

 private:
  LeaseKeeper& keeper_;
  std::optional<Request> request_;
  std::shared_ptr<Holding> latest_;
  NodeSet touched_;
};

}  // namespace redlock::core
