#pragma once

#include "protocol/engine.hpp"
#include "redis/connection.hpp"

namespace redlock::redis {

/// The second connection to a node, on which waiters hear that it is their turn. Without it they poll.
class Subscription {
 public:
  Subscription(net::Loop& loop, Target target, protocol::Engine& engine, protocol::Node node);

  /// Subscribes, unless it has or was refused a moment ago.
  void keep_up();
  void close();

 private:
  void subscribe();
  void on_message(const redisReply& message);
  void on_closed(const net::Failure& why);

  protocol::Engine& engine_;
  protocol::Node node_;
  Connection connection_;
  protocol::Instant retry_at_ = protocol::Instant::min();
};

}  // namespace redlock::redis
