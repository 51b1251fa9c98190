#include "redis/check.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using ClientId = std::array<char, 16>;

std::string_view write_id(std::uint64_t client, ClientId& digits) {
  fmt::format_to(digits.data(), FMT_COMPILE("{:016x}"), client);
  return {digits.data(), digits.size()};
}

// The fields in the middle tell release 0.2.0 to believe no uptime, and that the stamp has no dates yet.
std::string text_of(const core::Stamp& stamp) {
  return stamp.id == 0 ? "" : fmt::format("{} {} 1 0 0 0 0", stamp.id, stamp.history);
}

std::uint64_t stamp_id(std::string_view text) {
  return core::number_in<std::uint64_t>(core::take_field(text, ' ')).value_or(0);
}

// check.lua gives the fields.
void decode_guard_fields(const std::vector<Value>& fields, core::Health& health) {
  if (fields.size() < 7) {
    return;
  }
  // No guard is anywhere near this long, so a greater age says no more.
  const std::int64_t longest = core::Millis(std::chrono::days(30)).count();
  health.has_script_reply = true;
  health.stamp = {
      .id = stamp_id(fields[0].text),
      .history = fields[1].text.substr(0, 200),
      .watched = core::Millis(std::clamp<std::int64_t>(core::number_in(fields[2].text).value_or(0), 0, longest))};
  health.checks_before = {.now = fields[3].integer, .own = fields[4].integer};
  const std::int64_t count = fields[5].integer;
  health.checks_after = count == 0 ? health.checks_before : core::CheckCount{count, count};
  health.highest_floor = std::clamp<std::int64_t>(fields[6].integer, 0, std::int64_t{1} << 53);
}

}  // namespace

void encode_check(const core::Check& check, const core::Rules& rules, const core::Config& config, Writer& out) {
  using std::to_string;
  ClientId digits;
  out.end({"EVALSHA", check_script.sha1, "0", config.side_prefix(),
           rules.reads_stamp ? write_id(rules.client, digits) : "", to_string(check.void_stamp),
           text_of(check.new_stamp), to_string(check.known_stamp), to_string(check.watched.count()),
           to_string(check.known_checks.now), to_string(check.known_checks.own), to_string(check.floor), check.note,
           check.host, to_string(check.note_life.count())});
  if (rules.reads_stamp) {
    out.end({"INFO", "commandstats"});
  }
}

void decode_check(const Value& value, core::Health& health) {
  const std::vector<Value>& rows = value.elements;
  if (rows.empty()) {
    return;
  }
  decode_guard_fields(rows.front().elements, health);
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

void encode_memory_reading(const core::Rules& rules, const core::Config& config, Writer& out) {
  out.add({"GET"});
  out.join({config.key_prefix, core::side_namespace, "stamp"});
  out.end();
  out.add({"ZMSCORE"});
  out.join({config.key_prefix, core::side_namespace, "checks"});
  ClientId digits;
  out.end({"*", write_id(rules.client, digits), ""});
}

// check_count.lua explains the three scores.
void decode_memory(std::size_t index, const Value& value, core::Memory& memory) {
  if (index == 0) {
    memory.stamp = value.type == Value::Type::bulk ? stamp_id(value.text) : 0;
  } else if (const std::vector<Value>& scores = value.elements; scores.size() == 3) {
    const auto count_in = [](const Value& score) {
      // Some servers print a round score with an exponent.
      const double count = core::number_in<double>(score.text).value_or(0);
      return count > 0 ? static_cast<std::int64_t>(std::min(count, 0x1p53)) : 0;
    };
    memory.checks = {.now = count_in(scores[0]), .own = count_in(scores[scores[1].type == Value::Type::nil ? 2 : 1])};
  }
}

}  // namespace redlock::redis
