#pragma once

#include <cstddef>

#include "protocol/config.hpp"

namespace redlock::core {

/// The size of the window for one node. Clients cannot see each other's load, but all of them see the node's answers
/// come late. So the window starts small, grows while answers are prompt, and shrinks when they are not, as in TCP.
class Throttle {
 public:
  explicit Throttle(const Config& config) : config_(config) {}

  /// The node has answered a batch that was sent at `sent`. That has cut its unanswered work from `before` to `after`.
  void on_answer(Instant sent, Instant now, std::size_t before, std::size_t after);

  /// How much unanswered work the node may have before new calls wait.
  std::size_t window(Instant now) const;

  /// Whether the node has just been seen at work on a backlog of this client's, but late.
  bool is_overloaded(Instant now) const { return now < overloaded_until_; }

  /// The round trip to the node when it is not busy, or zero before its first answer.
  Duration least_delay() const;

 private:
  std::size_t first_window() const;
  std::size_t least_window() const;

  const Config& config_;
  std::size_t window_ = 0;
  Instant in_use_until_ = Instant::min();  ///< After that, `window_` says nothing of the node any more.
  Instant last_cut_ = Instant::min();
  Instant overloaded_until_ = Instant::min();

  // The least delays of this period and the last. Older ones are forgotten, since the route to a node can change.
  Duration least_now_ = Duration::max();
  Duration least_before_ = Duration::max();
  Instant period_end_ = Instant::min();
};

}  // namespace redlock::core
