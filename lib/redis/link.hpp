#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "protocol/engine.hpp"
#include "redis/connection.hpp"
#include "redis/subscription.hpp"
#include "redis/value.hpp"

namespace redlock::redis {

/// Keeps one node connected and examined, carries batches to it, and tells the engine all that it does.
class Link {
 public:
  /// Starts to connect in the loop's next turn.
  Link(net::Loop& loop, const Target& target, protocol::Engine& engine, protocol::Node node);

  /// `bytes` is the batch, encoded.
  void send(std::shared_ptr<const protocol::Batch> batch, std::string_view bytes);
  void flush() { connection_.flush(); }

  /// Calls back at once, with nothing, if the handshake has not ended.
  void ask(const Commands& commands, OnReplies done);

  /// Ends the back-off.
  void reconnect();

 private:
  void on_alarm();
  void connect();
  void shake_hands();
  void load_scripts();
  void examine();
  void on_info(const redisReply& reply);
  void on_time(const redisReply& reply);
  void on_batch_reply(const protocol::Batch& batch, const redisReply& reply);
  void on_closed(const net::Failure& why);
  void give_up(std::string_view command, const redisReply& reply);

  protocol::Engine& engine_;
  protocol::Node node_;
  int database_;
  Connection connection_;
  Subscription subscription_;
  net::Alarm alarm_;

  protocol::Instant ready_since_ = protocol::never;  ///< When the handshake ended.
  protocol::Duration silence_{};
  protocol::Duration back_off_{};
  protocol::Checkup checkup_;
  bool examining_ = false;
  bool checkup_spoiled_ = false;
  std::size_t scripts_loading_ = 0;
  std::deque<OnReplies> askers_;
};

}  // namespace redlock::redis
