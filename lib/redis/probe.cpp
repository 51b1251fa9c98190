#include "redis/probe.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "redis/info.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using core::printable;

// The places of the replies.
enum Place : std::size_t {
  info_at,
  fsync_at,
  publish_at,
  subscribe_at,
  scan_at,
  script_at,
  floors_at,
  first_key_command_at
};

// Each command that a lock runs on a key, with what follows the key. The key does not exist, and none creates it.
constexpr std::array<std::string_view, 15> key_commands{"SET x XX",
                                                        "GET",
                                                        "MGET",
                                                        "DEL",
                                                        "EXISTS",
                                                        "PTTL",
                                                        "PEXPIRE 1",
                                                        "PEXPIREAT 1",
                                                        "ZADD XX 0 x",
                                                        "ZCARD",
                                                        "ZMSCORE x",
                                                        "ZRANGE 0 0",
                                                        "ZREM x",
                                                        "ZREMRANGEBYRANK 0 0",
                                                        "ZREMRANGEBYSCORE 0 0"};

}  // namespace

void encode_probe(const core::Config& config, Writer& out) {
  const std::string channel = config.side_prefix() + "wake:probe";
  out.end({"INFO"});
  // CONFIG is not in the least ACL, so it is asked only when the answer matters.
  config.restart_guard ? out.end({"TIME"}) : out.end({"CONFIG", "GET", "appendfsync"});
  out.end({"PUBLISH", channel, ""});
  out.end({"EVAL", "return not redis.acl_check_cmd or redis.acl_check_cmd('SUBSCRIBE', ARGV[1])", "0", channel});
  out.end({"SCAN", "0", "MATCH", channel, "COUNT", "1"});
  out.end({"EVALSHA", renew_script.sha1, "0", config.side_prefix()});
  out.end({"ZRANGE", config.side_prefix() + "floors", "-1", "-1", "WITHSCORES"});
  for (std::string_view words : key_commands) {
    out.add({core::take_field(words, ' '), config.side_prefix() + "probe"});
    while (!words.empty()) {
      out.add({core::take_field(words, ' ')});
    }
    out.end();
  }
}

std::size_t probe_replies() { return first_key_command_at + key_commands.size(); }

core::Settings decode_probe(const std::vector<Value>& replies) {
  using Log = core::Settings::Log;
  const std::string& info = replies[info_at].text;
  const Value& fsync = replies[fsync_at];
  const Value& write = replies[first_key_command_at];
  core::Settings settings{
      .has_info = !replies[info_at].is_error(),
      .role = printable(info_field(info, "role")),
      .eviction = info_field(info, "maxmemory") == "0" ? "noeviction" : printable(info_field(info, "maxmemory_policy")),
      .write_error = write.is_error() ? printable(write.text) : "",
      .allows_notices = !replies[publish_at].is_error() && replies[subscribe_at].type != Value::Type::nil,
      .allows_inspection = !replies[subscribe_at].is_error() && !replies[scan_at].is_error()};
  if (info_field(info, "aof_enabled") == "1") {
    const Log known = fsync.elements.size() == 2 && fsync.elements[1].text == "always" ? Log::fsync_always : Log::on;
    settings.append_only_log = fsync.is_error() ? Log::fsync_unknown : known;
  }
  if (const std::vector<Value>& floor = replies[floors_at].elements; floor.size() == 2) {
    // A score can be anything, infinity too.
    const double score = core::number_in<double>(floor[1].text).value_or(0);
    settings.highest_floor = score > 0 ? static_cast<core::NodeTime>(std::min(score, 0x1p53)) : 0;
    settings.key_of_highest_floor = floor[0].text;
  }
  for (std::size_t at = first_key_command_at; std::string_view words : key_commands) {
    if (replies[at++].text.starts_with("NOPERM")) {
      settings.denied_commands.append(" +").append(core::take_field(words, ' '));
    }
  }
  settings.denied_commands += replies[script_at].text.starts_with("NOPERM") ? " +EVALSHA" : "";
  return settings;
}

}  // namespace redlock::redis
