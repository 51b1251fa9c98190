#pragma once

#include "group/node_group.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::core {

/// When a waiter claims next. It is a `RetryTimer` whose polls follow from the last refusal: they come when the holder
/// should have renewed, when what is in the way has ended, or after a back-off.
///
/// Any waiter's poll finds a dead holder or a dead waiter for the whole queue. So in a long queue each *rests* between
/// its polls, and together they poll about forty times a second.
class ClaimTimer {
 public:
  static constexpr Millis longest_rest{7000};

  explicit ClaimTimer(const NodeGroup& nodes) : nodes_(nodes) {}

  void on_attempt();
  void on_notice(Node node);

  /// The lock's holder in this client is sending its release. A claim can follow that in the same write.
  void on_release() { follows_release_ = true; }

  /// The caller's turn has come within its client.
  void on_turn() { has_turn_ = true; }

  /// The next poll comes by `latest_poll` in any case.
  void on_failure(const Round& round, Instant latest_poll, Entropy& entropy);

  Instant due() const;

  /// The same for a caller that does not poll, since it is not the first in its line.
  Instant due_without_polls() const;

  /// What the next claim tells the nodes. The caller rests only after they have been told.
  Millis rest() const { return rest_; }

  bool allows_attempt() const { return timer_.allowed_at() <= nodes_.now(); }
  bool has_notice() const { return timer_.has_notice() || follows_release_; }
  Duration patience() const { return timer_.patience(); }

  /// Whether its last attempt was so recent that its ticket is surely alive, and will get a notice.
  bool has_fresh_ticket() const { return nodes_.now() < last_attempt_ + RetryTimer::longest_poll; }

 private:
  const NodeGroup& nodes_;
  RetryTimer timer_;
  Duration back_off_ = Millis(40);
  Millis rest_{};
  Instant last_attempt_ = Instant::min();
  NodeSet had_room_;  ///< The nodes that had room for the last attempt, if they are a minority.
  bool is_first_in_queue_ = false;
  bool follows_release_ = false;
  bool has_turn_ = false;
};

}  // namespace redlock::core
