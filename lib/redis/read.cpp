// The commands that only read: the time, the pages of watch.lua, inspect.lua and scan.lua, and contended.lua.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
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

// Adds the words of entries.lua, which the three scripts share.
void add_entry_words(Encoder& encoder, std::string_view name, std::string_view cursor) {
  encoder.add_common_words();
  encoder.out.add({encoder.config.key_prefix, name, cursor});
}

// No time that a node reports is anywhere near the bound, which keeps it from overflowing as nanoseconds.
core::Millis millis_of(std::int64_t number) {
  return std::clamp<core::Millis>(core::Millis(number), {}, std::chrono::years(100));
}

std::size_t count_in(const Value& value) { return static_cast<std::size_t>(std::max<std::int64_t>(value.integer, 0)); }

// rows.lua gives the form of a row. The letters are in the order of `Entry::Type`, and the last three mean a lone
// record.
std::optional<core::Entry> decode_entry(std::string_view row) {
  constexpr std::size_t types = 6;
  const std::string_view letter = core::take_field(row, ' ');
  const std::size_t type = letter.size() == 1 ? std::string_view("wrpqQdWRP").find(letter) : std::string_view::npos;
  const std::int64_t left = core::take_number(row, ' ');
  const std::int64_t permit = core::take_number(row, ' ');
  const auto name_size = static_cast<std::size_t>(core::take_number(row, ' '));
  const auto payload_size = static_cast<std::size_t>(core::take_number(row, ' '));
  if (type == std::string_view::npos || left < 0 || permit < 0 || name_size > row.size() ||
      payload_size > row.size() - name_size) {
    return std::nullopt;
  }
  return core::Entry{.name = std::string(row.substr(0, name_size)),
                     .type = static_cast<core::Entry::Type>(type % types),
                     .permit = static_cast<int>(permit),
                     .text = std::string(row.substr(name_size + payload_size)),
                     .time = millis_of(left),
                     .record_only = type >= types,
                     .payload = std::string(row.substr(name_size, payload_size))};
}

}  // namespace

void encode(const command::ReadClock& /*read*/, Encoder& encoder) { encoder.out.end({"TIME"}); }

std::optional<core::ClockReading> decode(const command::ReadClock& /*read*/, const Value& value) {
  return core::ClockReading{parse_time(value)};
}

void encode(const command::ReadHolders& read, Encoder& encoder) {
  encoder.out.add({"EVALSHA", watch_script.sha1, "0"});
  add_entry_words(encoder, read.name, read.cursor);
  // In the order of `Scope`.
  constexpr std::array scopes{"leader", "all", "readers", "all readers", "permits"};
  encoder.out.end({read.ticket, scopes.at(static_cast<std::size_t>(read.scope)), std::to_string(read.permits)});
}

void encode(const command::Inspect& inspect, Encoder& encoder) {
  encoder.out.add({"EVALSHA", inspect_script.sha1, "0"});
  add_entry_words(encoder, inspect.name, inspect.cursor);
  encoder.out.end();
}

void encode(const command::Scan& scan, Encoder& encoder) {
  encoder.out.add({"EVAL", scan_script.source, "0"});
  add_entry_words(encoder, scan.prefix, scan.cursor);
  encoder.out.end();
}

// Someone's odd data can spoil a row. That fails only this command, and not the connection. A scan even goes on without
// the row, so that one name cannot hide all the others.
core::Reply decode_page(const core::Batch& batch, const Value& value) {
  const std::vector<Value>& rows = value.elements;
  bool is_sound = !rows.empty() && rows.front().type == Value::Type::bulk;
  core::Page page{.cursor = is_sound ? rows.front().text : ""};
  for (std::size_t at = 1; at < rows.size(); ++at) {
    if (rows[at].type == Value::Type::integer) {
      page.watchers = count_in(rows[at]);
    } else if (std::optional<core::Entry> entry = decode_entry(rows[at].text)) {
      page.entries.push_back(std::move(*entry));
    } else {
      is_sound = is_sound && batch.is<command::Scan>();
    }
  }
  if (!is_sound) {
    return failure_of(fault_of(core::Trouble::not_redis, "a script"));
  }
  return page;
}

core::Holders decode_holders(const Value& count, const Value& row) {
  return {.count = count_in(count), .one = decode_entry(row.text)};
}

void encode(const command::ReadContended& /*read*/, Encoder& encoder) {
  encoder.out.add({"EVALSHA", contended_script.sha1, "0"});
  encoder.add_common_words();
  encoder.out.end({encoder.config.key_prefix});
}

std::optional<core::Queues> decode(const command::ReadContended& /*read*/, const Value& value) {
  core::Queues found;
  for (const Value& each : value.elements) {
    if (const std::vector<Value>& fields = each.elements; fields.size() >= 6) {
      found.queues.push_back({.name = fields[0].text,
                              .is_pool = fields[1].integer == 1,
                              .callers = count_in(fields[2]),
                              .longest_wait = millis_of(fields[3].integer),
                              .holders = decode_holders(fields[4], fields[5])});
    }
  }
  return found;
}

}  // namespace redlock::redis
