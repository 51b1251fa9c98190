// The commands that only read: a key's expiry, the time, and the pages of watch.lua, inspect.lua and scan.lua.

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
void add_entry_words(Encoder& encoder, std::string_view name, std::uint64_t cursor = 0) {
  encoder.add_common_words();
  encoder.out.add({encoder.config.key_prefix, name, std::to_string(cursor)});
}

// entries.lua gives the form of a row. The letters are in the order of `Entry::Type`, and a capital means a lone
// record.
std::optional<core::Entry> decode_entry(std::string_view row) {
  constexpr std::size_t types = 5;
  const std::size_t type = std::string_view("wrpqdWRP").find(core::take_field(row, ' '));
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
                     .time_left = core::Millis(left),
                     .record_only = type >= types,
                     .payload = std::string(row.substr(name_size, payload_size))};
}

}  // namespace

void encode(const command::ReadExpiry& read, Encoder& encoder) {
  encoder.out.add({"PTTL"});
  encoder.add_key(read.name);
  encoder.out.end();
}

std::optional<core::Vote> decode(const command::ReadExpiry& /*read*/, const Value& value) {
  return core::Vote{value.integer == -1 ? core::Verdict::data : core::Verdict::no};
}

void encode(const command::ReadClock& /*read*/, Encoder& encoder) { encoder.out.end({"TIME"}); }

std::optional<core::ClockReading> decode(const command::ReadClock& /*read*/, const Value& value) {
  return core::ClockReading{parse_time(value)};
}

void encode(const command::ReadHolders& read, Encoder& encoder) {
  encoder.out.add({"EVALSHA", watch_script.sha1, "0"});
  add_entry_words(encoder, read.name);
  encoder.out.end({read.ticket, read.permits ? std::to_string(*read.permits) : ""});
}

void encode(const command::Inspect& inspect, Encoder& encoder) {
  encoder.out.add({"EVALSHA", inspect_script.sha1, "0"});
  add_entry_words(encoder, inspect.name);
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
  const auto cursor = rows.empty() ? std::nullopt : core::number_in<std::uint64_t>(rows.front().text);
  core::Page page{.cursor = cursor.value_or(0)};
  for (std::size_t row = 1; row < rows.size(); ++row) {
    if (std::optional<core::Entry> entry = decode_entry(rows[row].text)) {
      page.entries.push_back(std::move(*entry));
    }
  }
  if (!cursor || (!batch.is<command::Scan>() && page.entries.size() + 1 < rows.size())) {
    return failure_of(fault_of(core::Trouble::not_redis, "a script"));
  }
  return page;
}

}  // namespace redlock::redis
