// The commands with which `diagnose` learns how a node is set up. None of them changes anything.

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "redis/commands.hpp"
#include "redis/errors.hpp"
#include "redis/info.hpp"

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
  call_script_at,
  load_script_at,
  name_at,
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

// CONFIG GET gives names and values in turn.
std::string_view setting_in(const Value& reply, std::string_view name) {
  const auto found = std::ranges::find(reply.elements, name, &Value::text);
  return reply.elements.end() - found >= 2 ? std::string_view(found[1].text) : "";
}

core::Settings::Log log_of(std::string_view info, const Value& fsync) {
  using Log = core::Settings::Log;
  if (info_field(info, "aof_enabled") != "1") {
    return Log::off;
  }
  if (setting_in(fsync, "appendfsync") != "always") {
    return setting_in(fsync, "appendfsync").empty() ? Log::fsync_unknown : Log::on;
  }
  return setting_in(fsync, "no-appendfsync-on-rewrite") == "yes" ? Log::fsync_unless_rewriting : Log::fsync_always;
}

void note_refusal(std::string_view command, const Value& reply, std::string_view key_prefix, core::Settings& settings) {
  if (!reply.is_error() || reply.text.starts_with("NOSCRIPT")) {
    return;
  }
  if (trouble_in(reply.text) == core::Trouble::denies_command) {
    settings.denied_commands.append(" +").append(command);
  } else if (settings.refusal.empty()) {
    settings.refusal = explain_error(reply.text, key_prefix).cause;
  }
}

}  // namespace

void encode(const command::Probe& /*probe*/, Encoder& encoder) {
  const core::Config& config = encoder.config;
  Writer& out = encoder.out;
  const std::string channel = config.side_key(keys::probe_channel);
  out.end({"INFO"});
  // CONFIG is not in the least ACL, so it is asked only when the answer matters.
  config.restart_guard ? out.end({"TIME"}) : out.end({"CONFIG", "GET", "*appendfsync*"});
  out.end({"PUBLISH", channel, ""});
  out.end({"EVAL", "return not redis.acl_check_cmd and 'unknown' or redis.acl_check_cmd('SUBSCRIBE', ARGV[1])", "0",
           channel});
  out.end({"SCAN", "0", "MATCH", channel, "COUNT", "1"});
  out.end({"EVALSHA", std::string(check_script.sha1.size(), '0'), "0"});
  // This loads a dummy. Loading a real script could hide from the health checks that the node has lost its scripts.
  out.end({"SCRIPT", "LOAD", "return 0"});
  out.end({"EXISTS", config.key_prefix + "?any name"});
  out.end({"ZRANGE", config.side_key(keys::floors), "-1", "-1", "WITHSCORES"});
  for (std::string_view words : key_commands) {
    out.add({core::take_field(words, ' '), config.side_key(keys::probe)});
    while (!words.empty()) {
      out.add({core::take_field(words, ' ')});
    }
    out.end();
  }
}

void decode_probe(const std::vector<Value>& values, std::string_view key_prefix, Replies& replies) {
  if (values.size() < first_key_command_at + key_commands.size()) {
    return;
  }
  const auto is_put_off = [](const Value& value) { return value.is_error() && is_occupied(value.text); };
  if (const auto refusal = std::ranges::find_if(values, is_put_off); refusal != values.end()) {
    replies.emplace_back(decode_error(refusal->text, key_prefix));
    return;
  }

  const std::string& info = values[info_at].text;
  const Value& subscribe = values[subscribe_at];
  const Value& name = values[name_at];
  core::Settings settings{
      .has_info = !values[info_at].is_error(),
      .role = printable(info_field(info, "role")),
      .eviction = info_field(info, "maxmemory") == "0" ? "noeviction" : printable(info_field(info, "maxmemory_policy")),
      .append_only_log = log_of(info, values[fsync_at]),
      .allows_any_name = !name.is_error() || trouble_in(name.text) != core::Trouble::denies_keys,
      .allows_notices = !values[publish_at].is_error() && subscribe.type != Value::Type::nil,
      .notices_are_certain = !subscribe.is_error() && subscribe.text != "unknown",
      .allows_inspection = !subscribe.is_error() && !values[scan_at].is_error()};
  if (const std::vector<Value>& floor = values[floors_at].elements; floor.size() == 2) {
    settings.highest_floor = parse_score(floor[1]);
    settings.key_of_highest_floor = floor[0].text;
  }
  for (std::size_t at = first_key_command_at; std::string_view words : key_commands) {
    note_refusal(core::take_field(words, ' '), values[at++], key_prefix, settings);
  }
  note_refusal("EVALSHA", values[call_script_at], key_prefix, settings);
  note_refusal("SCRIPT|LOAD", values[load_script_at], key_prefix, settings);
  replies.emplace_back(std::move(settings));
}

}  // namespace redlock::redis
