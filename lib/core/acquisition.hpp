#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/call.hpp"
#include "core/retry_timer.hpp"
#include "core/waiters.hpp"
#include "core/watch.hpp"

namespace redlock::core {

class Holding;

/// An acquire of any kind: attempts, one after another, until a quorum grants one or the time is up.
class Acquisition : public Call, public Listed<InLine> {
 public:
  explicit Acquisition(Request request);

  /// Once the call has ended without an error, this is the lease. Whoever takes it must `claim` its state.
  std::shared_ptr<Holding> take_lease() { return std::move(attempt_); }

  void begin() override;
  void advance() override;
  void on_reply(Round& round, Node node, Reply&& reply) override;

  /// Does nothing if the call has ended.
  void cancel();
  void on_notice(Node node);

 protected:
  void on_finished(Context& context) override;

 private:
  bool waits() const { return wait_ > Millis::zero(); }

  Instant next_attempt_at() const;
  void try_to_attempt();
  void wait_for_nodes_or_fail(bool lacks_only_time);
  void attempt(NodeTime fence);
  void make_bid();

  void count_votes();
  void note_records();
  bool prepare_instant_retry(bool voted);
  void retry_or_fail();
  void fail_as_busy();
  void await_expiries();
  void give_back();
  void clean_up_attempts(Context& context);
  void give_up_for_lack_of_room() override;

  Millis wait_;
  bool fenced_;
  bool retry_at_once_ = false;
  bool contended_ = false;
  bool needs_script_ = false;  ///< A plain SET has met a record, which only the script can judge.
  bool was_blocked_by_record_ = false;
  Instant arrival_ = never;
  Instant wait_until_;
  Instant deadline_;  ///< Handshakes and instant retries all end by this.

  Line* line_ = nullptr;  ///< Set if the caller waits.
  std::uint64_t waiter_number_ = 0;
  RetryTimer retry_timer_;
  SeenRecords seen_records_;

  std::shared_ptr<Holding> attempt_;  ///< The latest one. Its token is empty until it has been sent.
  NodeSet touched_;                   ///< The nodes that may have a key or a ticket of this call.
  std::shared_ptr<Round> expiries_;   ///< Set once the call has its error and has cleaned up, and only asks why.
  NodeTime floor_ = 0;
  std::optional<int> next_permit_;
  std::vector<int> tried_permits_;
  std::uint64_t resent_releases_before_ = 0;
};

}  // namespace redlock::core
