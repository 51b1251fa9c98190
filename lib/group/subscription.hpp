#pragma once

#include <vector>

#include "base/clock.hpp"
#include "group/silence.hpp"
#include "protocol/batch.hpp"
#include "protocol/config.hpp"

namespace redlock::core {

/// The life of the second connection to a node, on which waiters get their notices. Without it they poll.
class Subscription {
 public:
  /// It appends what it wants done to `orders`, and keeps its node in `listening` while it is subscribed.
  Subscription(Node node, const Config& config, const Clock& clock, std::vector<Order>& orders, NodeSet& listening)
      : node_(node), config_(config), clock_(clock), orders_(orders), listening_(listening) {}

  /// Opens the connection if there is none, and otherwise checks that it is alive. Called at each health check.
  void keep_up();

  /// For when the node's other connection has ended.
  void close();

  /// Since when the present connection has been subscribed, or `never`.
  Instant since() const { return since_; }

  void on_opened();
  void on_heard() { silence_.on_heard(); }
  void on_subscribed();
  void on_closed(const Fault& fault);

 private:
  /// The phases follow each other in this order. A connection that has been silent goes from `subscribed` back to
  /// `asking`, and any failure leads to `closed`.
  enum class Phase { closed, opening, asking, subscribed };

  void order(Order::Action action) { orders_.push_back({action, node_, Purpose::notices}); }
  void ask();

  Node node_;
  const Config& config_;
  const Clock& clock_;
  std::vector<Order>& orders_;
  NodeSet& listening_;
  Phase phase_ = Phase::closed;
  Silence silence_;
  Instant since_ = never;
  Instant retry_at_ = Instant::min();
};

}  // namespace redlock::core
