#include "redis/link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "redis/clock.hpp"
#include "redis/commands.hpp"
#include "redis/info.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using namespace std::chrono_literals;
using protocol::Duration;

constexpr Duration shortest_back_off = 20ms;
constexpr Duration longest_back_off = 500ms;

// Far above a round's timeout, because closing a connection can lose the clean-ups that are queued on it.
Duration silence_limit(const protocol::Config& config) { return std::max<Duration>(4s, 2 * config.node_timeout); }

}  // namespace

Link::Link(net::Loop& loop, const Target& target, protocol::Engine& engine, protocol::Node node)
    : engine_(engine),
      node_(node),
      database_(target.address.database),
      connection_(loop, target,
                  {.on_opened = [this] { shake_hands(); },
                   .on_closed = [this](const net::Failure& why) { on_closed(why); },
                   .on_message = {}}),
      subscription_(loop, target, engine, node),
      alarm_(loop, [this] { on_alarm(); }) {
  reconnect();
}

void Link::send(std::shared_ptr<const protocol::Batch> batch, std::string_view bytes) {
  const std::size_t replies = reply_count(*batch);
  connection_.send(bytes, replies,
                   [this, batch = std::move(batch)](const redisReply& reply) { on_batch_reply(*batch, reply); });
}

void Link::ask(const Commands& commands, OnReplies done) {
  if (ready_since_ == protocol::never) {
    done({});
    return;
  }
  std::string bytes;
  for (const std::vector<std::string>& command : commands) {
    append_command(bytes, std::vector<std::string_view>(command.begin(), command.end()));
  }
  askers_.push_back(std::move(done));
  connection_.send(bytes, commands.size(),
                   [this, count = commands.size(), replies = std::vector<Value>()](const redisReply& reply) mutable {
                     replies.push_back(to_value(reply));
                     if (replies.size() == count) {
                       askers_.front()(std::exchange(replies, {}));
                       askers_.pop_front();
                     }
                   });
}

void Link::reconnect() {
  if (!connection_.is_open()) {
    alarm_.set({});
  }
}

void Link::on_alarm() {
  const Duration interval = engine_.config().checkup_interval();
  alarm_.set(net::now() + interval);
  if (!connection_.is_open()) {
    connect();
    return;
  }
  // Counted in ticks, so that a pause of this process does not look like the node's silence.
  silence_ = connection_.heard_lately() ? Duration::zero() : silence_ + interval;
  if (silence_ >= silence_limit(engine_.config())) {
    connection_.time_out();
  } else if (ready_since_ != protocol::never) {
    examine();
    subscription_.keep_up();
  }
}

void Link::connect() {
  silence_ = {};
  engine_.on_connecting(node_, now());
  connection_.open();
}

// The engine hears of the connection only after the last reply, so no lock command can run behind a failed step.
void Link::shake_hands() {
  if (database_ != 0) {
    connection_.send(encode_command({"SELECT", std::to_string(database_)}), 1, [this](const redisReply& reply) {
      if (text_of(reply) != "OK") {
        give_up("SELECT", reply);
      }
    });
  }
  load_scripts();
  examine();
}

void Link::load_scripts() {
  if (scripts_loading_ > 0) {
    return;
  }
  for (const Script* script : {&claim_script, &renew_script, &release_script}) {
    ++scripts_loading_;
    connection_.send(encode_command({"SCRIPT", "LOAD", script->source}), 1, [this, script](const redisReply& reply) {
      --scripts_loading_;
      if (text_of(reply) != script->sha1) {
        give_up("SCRIPT LOAD", reply);
      }
    });
  }
}

void Link::examine() {
  if (std::exchange(examining_, true)) {
    return;
  }
  checkup_ = {.asked = now()};
  checkup_spoiled_ = false;
  connection_.send(encode_command({"INFO"}), 1, [this](const redisReply& reply) { on_info(reply); });
  connection_.send(encode_command({"TIME"}), 1, [this](const redisReply& reply) { on_time(reply); });
}

void Link::on_info(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ERROR) {
    checkup_spoiled_ = is_temporary(text_of(reply));
    return;
  }
  checkup_.info = parse_info(text_of(reply));
  if (!checkup_.info) {
    give_up("INFO", reply);
  }
}

void Link::on_time(const redisReply& reply) {
  examining_ = false;
  const bool in_handshake = ready_since_ == protocol::never;
  const std::optional<protocol::NodeTime> time = parse_time(reply);
  if (checkup_spoiled_ || is_temporary(text_of(reply))) {
    if (in_handshake) {
      connection_.close({"it is busy, or loading its data"});
    }
    return;
  }
  if (!time) {
    give_up("TIME", reply);
    return;
  }
  checkup_.time = *time;
  engine_.on_checkup(node_, checkup_, now());
  if (in_handshake) {
    ready_since_ = now();
    subscription_.keep_up();
  }
}

void Link::on_batch_reply(const protocol::Batch& batch, const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ERROR) {
    if (text_of(reply).starts_with("NOSCRIPT")) {
      load_scripts();
    } else if (text_of(reply).find("READONLY") != std::string_view::npos) {
      examine();
    }
  }
  const protocol::Instant heard_at(connection_.heard_at());
  if (!decode(batch, reply,
              [this, heard_at](protocol::Reply answer) { engine_.on_reply(node_, std::move(answer), heard_at); })) {
    give_up("a lock command", reply);
  }
}

void Link::give_up(std::string_view command, const redisReply& reply) {
  const std::string_view error = text_of(reply);
  if (reply.type != REDIS_REPLY_ERROR) {
    connection_.close({fmt::format("its answer to {} is not one that Redis gives: check the address", command)});
  } else if (is_temporary(error)) {
    connection_.close({printable(error)});
  } else if (error.starts_with("NOAUTH")) {
    connection_.close({"it needs a password (NOAUTH): add one to its address", true});
  } else {
    connection_.close({fmt::format("it refused {} ({}): check its ACL and settings", command, printable(error)), true});
  }
}

void Link::on_closed(const net::Failure& why) {
  // A connection that ends at once counts as a failed try, or a broken server would be dialled in a tight loop.
  const bool was_sound = ready_since_ != protocol::never && now() - ready_since_ > longest_back_off;
  back_off_ = was_sound ? Duration::zero() : std::clamp(2 * back_off_, shortest_back_off, longest_back_off);
  ready_since_ = protocol::never;
  examining_ = false;
  scripts_loading_ = 0;
  subscription_.close();
  for (const OnReplies& asker : std::exchange(askers_, {})) {
    asker({});
  }
  engine_.on_disconnected(node_, {.cause = why.cause, .misconfigured = why.lasting}, now());
  // The clock's low bits spread the clients that lost the node together.
  const Duration time = net::now();
  alarm_.set(time + back_off_ - (time % ((back_off_ / 2) + 1ns)));
  if (was_sound) {
    engine_.on_connecting(node_, now());
  }
}

}  // namespace redlock::redis
