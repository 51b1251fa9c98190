#include "redis/subscription.hpp"

#include <utility>

#include "redis/clock.hpp"

namespace redlock::redis {

Subscription::Subscription(net::Loop& loop, Target target, protocol::Engine& engine, protocol::Node node)
    : engine_(engine),
      node_(node),
      connection_(loop, std::move(target),
                  {.on_opened = [this] { subscribe(); },
                   .on_closed = [this](const net::Failure& why) { on_closed(why); },
                   .on_message = [this](const redisReply& message) { on_message(message); }}) {}

void Subscription::keep_up() {
  if (!connection_.is_open() && now() >= retry_at_) {
    connection_.open();
  }
}

void Subscription::close() {
  connection_.close({});
  retry_at_ = protocol::Instant::min();
}

void Subscription::subscribe() {
  connection_.send(encode_command({"SUBSCRIBE", engine_.wake_channel()}), 1, [this](const redisReply& reply) {
    if (reply.type == REDIS_REPLY_ARRAY) {
      engine_.on_listening(node_, true);
    } else {
      connection_.close({.cause = {}, .lasting = !is_temporary(text_of(reply))});
    }
  });
}

void Subscription::on_message(const redisReply& message) {
  const auto fields = elements_of(message);
  if (fields.size() == 3 && text_of(*fields[0]) == "message") {
    engine_.on_notice(node_, text_of(*fields[2]), now());
  } else {
    connection_.close({});
  }
}

void Subscription::on_closed(const net::Failure& why) {
  engine_.on_listening(node_, false);
  if (why.lasting) {
    // Each refusal fills the node's ACL log.
    retry_at_ = now() + std::chrono::minutes(1);
  }
}

}  // namespace redlock::redis
