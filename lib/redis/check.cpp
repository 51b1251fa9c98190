// The commands that show what a node is and whether it has kept its data: the loading of scripts, the health check, and
// the reading of its memory after votes.

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "redis/commands.hpp"
#include "redis/errors.hpp"
#include "redis/info.hpp"

namespace redlock::redis {
namespace {

using ClientId = std::array<char, 16>;

std::string_view write_id(std::uint64_t client, ClientId& digits) {
  fmt::format_to(digits.data(), FMT_COMPILE("{:016x}"), client);
  return {digits.data(), digits.size()};
}

// docs/format.md has a row for each field. The "1 0 0 0" tells release 0.2.0 not to end this guard by the node's
// uptime.
std::string text_of(const core::Stamp& stamp) {
  return stamp.id == 0 ? "" : fmt::format("{} {} 1 0 0 0 0", stamp.id, stamp.history);
}

std::uint64_t stamp_id(std::string_view text) {
  return core::number_in<std::uint64_t>(core::take_field(text, ' ')).value_or(0);
}

// check.lua gives the fields.
std::optional<core::GuardReading> decode_guard_reading(const std::vector<Value>& fields) {
  if (fields.size() < 7) {
    return std::nullopt;
  }
  // No guard is anywhere near this long, so a greater age says no more.
  const std::int64_t longest = core::Millis(std::chrono::days(30)).count();
  const core::Millis watched(std::clamp<std::int64_t>(core::number_in(fields[2].text).value_or(0), 0, longest));
  const core::CheckCount before{.now = fields[3].integer, .own = fields[4].integer};
  const std::int64_t count = fields[5].integer;
  return core::GuardReading{
      .stamp = {.id = stamp_id(fields[0].text), .history = fields[1].text.substr(0, 200), .watched = watched},
      .checks_before = before,
      .checks_after = count == 0 ? before : core::CheckCount{count, count},
      .highest_floor = std::clamp<std::int64_t>(fields[6].integer, 0, core::shared_numbers::fence_limit)};
}

// Adds the reply of check.lua to `health`. What cannot be read is left out.
void decode_check(const Value& value, std::string_view key_prefix, core::Health& health) {
  const std::vector<Value>& rows = value.elements;
  if (value.is_error()) {
    health.script_failure = decode_error(value.text, key_prefix);
  }
  if (rows.empty()) {
    return;
  }
  health.guard = decode_guard_reading(rows.front().elements);
  for (const Value& row : std::span(rows).subspan(1)) {
    if (row.elements.size() >= 2) {
      core::StoredNote& note = health.notes.emplace_back();
      note.time_left = core::Millis(row.elements[0].integer);
      note.text = row.elements[1].text.substr(0, std::size_t{32} << 10);
      for (const Value& host : std::span(row.elements).subspan(2)) {
        note.hosts.push_back(host.text);
      }
    }
  }
}

// Whether an error in answer to INFO leaves the node able to lock. That is so if it refuses just that command, in
// whatever words. Every other error that we know would stop its locks too.
bool only_withholds_info(const Value& error) {
  return refuses_command(error.text) || trouble_in(error.text) == core::Trouble::other_error;
}

}  // namespace

void encode(const command::LoadScripts& /*load*/, Encoder& encoder) {
  for (const Script* script : lock_scripts) {
    encoder.out.end({"SCRIPT", "LOAD", script->source});
  }
}

std::optional<core::Fault> decode_loading(const std::vector<Value>& values, std::string_view key_prefix,
                                          Replies& replies) {
  if (values.back().text != lock_scripts.at(values.size() - 1)->sha1) {
    return explain_answer("SCRIPT LOAD", values.back(), key_prefix);
  }
  if (values.size() == lock_scripts.size()) {
    replies.emplace_back(core::Done{});
  }
  return std::nullopt;
}

// INFO comes first, since it tells what the server is, and so why the others would fail. The counters of risky calls
// come last, so that they include every command that could have brought back the stamp that the script has read.
void encode(const command::CheckHealth& check, Encoder& encoder) {
  using std::to_string;
  const core::Rules& rules = encoder.batch.rules;
  ClientId digits;
  encoder.out.end({"INFO"});
  encoder.out.end({"TIME"});
  encoder.out.end({"EVALSHA", check_script.sha1, "0", encoder.config.side_key(),
                   rules.reads_stamp ? write_id(rules.client, digits) : "", to_string(check.void_stamp),
                   text_of(check.new_stamp), to_string(check.known_stamp), to_string(check.watched.count()),
                   to_string(check.known_checks.now), to_string(check.known_checks.own), to_string(check.floor),
                   check.note, check.host, to_string(check.note_life.count())});
  if (rules.reads_stamp) {
    encoder.out.end({"INFO", "commandstats"});
  }
}

std::optional<core::Fault> decode_health(const core::Batch& batch, const std::vector<Value>& values, bool is_handshake,
                                         std::string_view key_prefix, Replies& replies) {
  const Value& info = values.front();
  if (values.size() == 1 && !info.is_error()) {
    return info.type == Value::Type::bulk ? find_wrong_kind(info.text)
                                          : std::optional(fault_of(core::Trouble::not_redis, "INFO"));
  }
  // A server that turns a new client away says so once, and hangs up. So the other values are not waited for.
  if (values.size() == 1 && is_handshake && !only_withholds_info(info)) {
    return explain_error(info.text, key_prefix);
  }
  if (values.size() < (batch.rules.reads_stamp ? 4 : 3)) {
    return std::nullopt;
  }

  const Value& time = values[1];
  const Value& script = values[2];
  const Value& last = values.back();
  // A node that is loading its data answers INFO and TIME, and refuses only the script. That fails the check too.
  for (const auto& [value, fails_check] : {std::pair{&info, !only_withholds_info(info)},
                                           {&time, true},
                                           {&script, is_occupied(script.text)},
                                           {&last, is_occupied(last.text)}}) {
    if (value->is_error() && fails_check) {
      replies.emplace_back(failure_of(explain_error(value->text, key_prefix)));
      return std::nullopt;
    }
  }
  const std::optional<core::NodeTime> now = parse_time(time);
  if (!now) {
    return fault_of(core::Trouble::not_redis, "TIME");
  }
  core::Health health{.time = *now,
                      .info = parse_info(info.text),
                      .lacks_info = info.is_error() && trouble_in(info.text) == core::Trouble::lacks_command,
                      .risky_calls = batch.rules.reads_stamp ? parse_risky_calls(last.text) : core::RiskyCalls{}};
  decode_check(script, key_prefix, health);
  replies.emplace_back(std::move(health));
  return std::nullopt;
}

void encode_memory_reading(Encoder& encoder) {
  ClientId digits;
  encoder.out.add({"GET"});
  encoder.add_side_key(keys::stamp);
  encoder.out.end();
  encoder.out.add({"ZMSCORE"});
  encoder.add_side_key(keys::checks);
  encoder.out.end({keys::all_checks, write_id(encoder.batch.rules.client, digits), ""});
}

// The three scores are the count of all checks, this client's own, and that of the clients which have been trimmed
// away. check_count.lua explains them.
void decode_memory(std::size_t index, const Value& value, core::Memory& memory) {
  if (index == 0) {
    memory.stamp = value.type == Value::Type::bulk ? stamp_id(value.text) : 0;
  } else if (const std::vector<Value>& scores = value.elements; scores.size() == 3) {
    memory.checks = {.now = parse_score(scores[0]),
                     .own = parse_score(scores[scores[1].type == Value::Type::nil ? 2 : 1])};
  }
}

}  // namespace redlock::redis
