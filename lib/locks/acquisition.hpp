#pragma once

#include <memory>
#include <utility>

#include "locks/permit_choice.hpp"
#include "locks/quorum_wait.hpp"
#include "waiting/lines.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::core {

/// An acquire of any kind: attempts, one after another, until a quorum grants one or the time is up.
class Acquisition : public LockCall, public Listed<InLine> {
 public:
  explicit Acquisition(Request request) : LockCall(std::move(request)) {}

  void begin() override;
  void advance() override;
  void on_reply(Round& round, Node node, Reply&& reply) override;
  void on_notice(Node node) override;

  /// For the first in a line. Returns whether it claims at once, so that the nodes need wake nobody.
  bool follow_release();

 protected:
  void on_finished(Context& context) override;

 private:
  void on_began_to_wait() override;
  Instant next_attempt_at() const;
  void try_to_attempt();
  void attempt(NodeTime fence);
  void make_bid();

  void count_votes();
  void note_obstacles();
  bool prepare_instant_retry(bool voted);
  bool stay_for_records();
  void retry_or_fail();
  void fail_as_busy();
  void await_expiries();
  void give_back();
  void give_up_for_lack_of_room() override;

  bool retry_at_once_ = false;
  bool contended_ = false;
  bool needs_script_ = false;  ///< A plain SET has met a record, which only the script can judge.
  bool was_blocked_by_record_ = false;

  Line* line_ = nullptr;  ///< Set if the caller waits.
  std::uint64_t waiter_number_ = 0;
  NodeTime passed_ = 0;  ///< The reservation that the latest attempt was allowed to pass.
  RetryTimer retry_timer_;

  std::shared_ptr<Round> expiries_;  ///< Asks whether the keys of a call that has failed as busy are data.
  NodeTime floor_ = 0;
  PermitChoice permits_;
  std::uint64_t resent_releases_before_ = 0;
};

}  // namespace redlock::core
