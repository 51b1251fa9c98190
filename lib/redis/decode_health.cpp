// How a `Decoder` reads the replies of a handshake and a health check.

#include <utility>

#include "redis/check.hpp"
#include "redis/commands.hpp"
#include "redis/errors.hpp"
#include "redis/info.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

// A node may keep INFO to itself, in any words. Every other known error would stop its locks too.
bool only_withholds_info(const Value& error) {
  return refuses_command(error.text) || trouble_in(error.text) == core::Trouble::other_error;
}

core::Health health_of(const Value& info, core::NodeTime time, const Value& check, std::string_view key_prefix) {
  core::Health health{.time = time,
                      .info = parse_info(info.text),
                      .lacks_info = info.is_error() && trouble_in(info.text) == core::Trouble::lacks_command};
  if (check.is_error()) {
    const core::Reply error = decode_error(check.text, key_prefix);
    health.script_error = error.text;
    health.script_is_denied = error.verdict == core::Verdict::denied;
    health.script_is_unloaded = error.verdict == core::Verdict::unloaded;
  }
  decode_check(check, health);
  return health;
}

}  // namespace

std::optional<core::Fault> Decoder::decode_loading(const Value& value, std::vector<core::Reply>& replies) {
  if (value.text != lock_scripts.at(earlier_.size())->sha1) {
    return explain_answer("SCRIPT LOAD", value, key_prefix_);
  }
  if (earlier_.emplace_back(); earlier_.size() == lock_scripts.size()) {
    earlier_.clear();
    replies.push_back({.verdict = core::Verdict::yes});
  }
  return std::nullopt;
}

// INFO comes first, since it tells what the server is, and so why the others would fail.
std::optional<core::Fault> Decoder::decode_health(const core::Batch& batch, const Value& value,
                                                  std::vector<core::Reply>& replies) {
  earlier_.push_back(value);
  if (earlier_.size() == 1 && !value.is_error()) {
    return value.type == Value::Type::bulk ? find_wrong_kind(value.text)
                                           : std::optional(fault_of(core::Trouble::not_redis, "INFO"));
  }
  // A server that turns a new client away says so once, and hangs up.
  if (earlier_.size() == 1 && !has_reported_health_ && !only_withholds_info(value)) {
    return explain_error(value.text, key_prefix_);
  }
  if (earlier_.size() < (batch.rules.reads_stamp ? 4 : 3)) {
    return std::nullopt;
  }
  const std::vector<Value> values = std::exchange(earlier_, {});
  const Value& info = values[0];
  const Value& time = values[1];
  const Value& check = values[2];
  // A node that is loading its data answers INFO and TIME, and refuses only the script.
  for (const auto& [reply, counts] : {std::pair{&info, !only_withholds_info(info)},
                                      {&time, true},
                                      {&check, is_occupied(check.text)},
                                      {&value, is_occupied(value.text)}}) {
    if (reply->is_error() && counts) {
      replies.push_back(reply_of(explain_error(reply->text, key_prefix_)));
      return std::nullopt;
    }
  }
  const std::optional<core::NodeTime> now = parse_time(time);
  if (!now) {
    return fault_of(core::Trouble::not_redis, "TIME");
  }
  has_reported_health_ = true;
  core::Health health = health_of(info, *now, check, key_prefix_);
  if (batch.rules.reads_stamp) {
    health.risky_calls = parse_risky_calls(value.text);
  }
  replies.push_back(core::reply_with(std::move(health)));
  return std::nullopt;
}

}  // namespace redlock::redis
