#pragma once

#include <optional>
#include <vector>

#include "protocol/context.hpp"
#include "protocol/request.hpp"
#include "protocol/retry_timer.hpp"

namespace redlock::protocol {

/// An acquire of any kind: attempts, one after another, until a quorum grants one or the time is up.
class Acquisition final : public Machine {
 public:
  Acquisition(Context& context, Id id, Request request);

  void advance() override;
  void close() override;
  void cancel();
  void on_notice(Node node);

 private:
  bool waits() const { return request_.wait > Millis::zero(); }
  void join_line();
  void leave_line();

  Instant next_attempt_at() const;
  void try_to_attempt();
  void park_or_refuse(bool lacks_only_time);
  void attempt(NodeTime fence);
  std::shared_ptr<const Bid> make_bid();

  void count_votes();
  bool prepare_instant_retry();
  void retry_or_refuse();
  void give_back();

  void grant();
  void refuse(Error error);

  Request request_;
  Instant arrival_;
  Instant wait_until_;
  Instant deadline_;  ///< Handshakes and instant retries all end by this.

  Lines::value_type* line_ = nullptr;
  std::list<Machine*>::iterator place_;
  RetryTimer retry_timer_;
  bool retry_at_once_ = false;

  std::shared_ptr<const Bid> bid_;  ///< Of the latest attempt.
  NodeSet touched_;                 ///< The nodes that may have a key or a ticket of this call.
  NodeTime floor_ = 0;
  std::optional<int> next_permit_;
  std::vector<int> tried_permits_;
  std::uint64_t resends_before_ = 0;
  bool contended_ = false;
};

}  // namespace redlock::protocol
