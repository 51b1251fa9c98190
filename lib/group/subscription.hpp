#pragma once

#include "engine/turn.hpp"
#include "group/silence.hpp"

namespace redlock::core {

class Context;

/// The life of the second connection to a node, on which waiters hear that it is their turn. Without it they poll.
class Subscription {
 public:
  Subscription(Context& context, Node node) : context_(context), node_(node) {}

  /// Opens the connection if there is none, and otherwise checks that it is alive. Called at each health check.
  void keep_up();

  /// For when the node's other connection has ended.
  void close();

  void on_opened();
  void on_subscribed();
  void on_heard() { silence_.on_heard(); }
  void on_closed(const Fault& fault);

 private:
  enum class State { closed, opening, asking, quiet };

  void order(Order::Action action);
  void ask();

  Context& context_;
  Node node_;
  State state_ = State::closed;
  Silence silence_;
  Instant retry_at_ = Instant::min();
};

}  // namespace redlock::core
