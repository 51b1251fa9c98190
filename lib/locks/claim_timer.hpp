#pragma once

#include "group/node_group.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::core {

/// When a waiter claims next. It is a `RetryTimer` whose polls follow from the last refusal: they come when the holder
/// should have renewed, when what is in the way has ended, or after a back-off.
class ClaimTimer {
 public:
  explicit ClaimTimer(const NodeGroup& nodes) : nodes_(nodes) {}

  void on_attempt();
  void on_notice(Node node) { timer_.on_notice(node, nodes_.now()); }

  /// The lock's holder in this client is sending its release. A claim can follow that in the same write.
  void on_release() { follows_release_ = true; }

  /// The next poll comes by `latest_poll` in any case.
  void on_failure(const Round& round, Instant latest_poll, Entropy& entropy);

  Instant due() const;
  bool allows_attempt() const { return timer_.allowed_at() <= nodes_.now(); }

 private:
  const NodeGroup& nodes_;
  RetryTimer timer_;
  Duration back_off_ = Millis(40);
  bool is_first_in_queue_ = false;
  bool follows_release_ = false;
};

}  // namespace redlock::core
