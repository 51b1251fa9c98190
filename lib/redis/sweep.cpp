// The commands about records: sweep.lua, revise.lua, unlist.lua and a plain reading. It also reads the rows in which
// scripts report records.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "redis/commands.hpp"

namespace redlock::redis {
namespace {

// No lease is anywhere near this long. The bound keeps a node's numbers from overflowing when they become nanoseconds.
constexpr core::Millis longest_span = std::chrono::days(30);
constexpr std::size_t longest_row = 10'000;

bool is_plausible(std::int64_t version, core::Millis span) {
  return version >= 0 && span.count() >= 0 && span <= longest_span;
}

std::optional<core::Done> decode_done(const Value& value) {
  return value.text == "y" ? std::optional(core::Done{}) : std::nullopt;
}

}  // namespace

void encode(const command::Sweep& sweep, Encoder& encoder) {
  encoder.out.add({"EVALSHA", sweep_script.sha1, "0"});
  encoder.add_common_words();
  encoder.out.end({std::to_string(encoder.batch.rules.now), std::to_string(sweep.longest_span.count()),
                   std::to_string(sweep.shortest_span.count()), std::to_string(sweep.span_life.count()),
                   sweep.seat_life.count() > 0 ? fmt::format("{:016x}", encoder.batch.rules.client) : "",
                   std::to_string(sweep.seat_life.count())});
}

std::optional<core::Swept> decode(const command::Sweep& /*sweep*/, const Value& value) {
  const std::vector<Value>& fields = value.elements;
  core::Swept swept;
  if (fields.size() >= 2) {
    swept.shortest_span = std::clamp(core::Millis(fields[0].integer), core::Millis::zero(), longest_span);
    swept.has_more = fields[1].integer == 1;
  }
  if (fields.size() >= 3) {
    swept.overdue = decode_records(fields[2].elements, 0, 500);
  }
  return swept;
}

void encode(const command::ReadRecords& read, Encoder& encoder) {
  encoder.out.add({"MGET"});
  for (const std::string& key : read.keys) {
    encoder.out.join({encoder.config.key_prefix, keys::side, keys::record, key});
  }
  encoder.out.end();
}

// A record starts with its token, version and span. One that cannot be read is left to the sweeps.
std::optional<core::Records> decode(const command::ReadRecords& read, const Value& value) {
  if (value.elements.size() != read.keys.size()) {
    return std::nullopt;
  }
  core::Records found;
  for (std::size_t at = 0; at < read.keys.size(); ++at) {
    std::string_view text = value.elements[at].text;
    const std::string_view token = core::take_field(text, ' ');
    const std::int64_t version = core::take_number(text, ' ');
    const core::Millis span(core::take_number(text, ' '));
    if (is_plausible(version, span) && value.elements[at].text.size() <= longest_row) {
      found.records.push_back({.key = read.keys[at],
                               .token = std::string(token),
                               .version = static_cast<std::uint64_t>(version),
                               .span = span});
    }
  }
  return found;
}

void encode(const command::Revise& revise, Encoder& encoder) {
  encoder.out.add({"EVALSHA", revise_script.sha1, "0"});
  encoder.add_common_words();
  encoder.out.add_number(encoder.batch.rules.now);
  for (const auto& [key, token, version, watched] : revise.revisions) {
    encoder.out.add({key, token, std::to_string(version), watched ? std::to_string(watched->count()) : ""});
  }
  encoder.out.end();
}

std::optional<core::Done> decode(const command::Revise& /*revise*/, const Value& value) { return decode_done(value); }

void encode(const command::Unlist& unlist, Encoder& encoder) {
  encoder.out.add({"EVALSHA", unlist_script.sha1, "0"});
  encoder.add_common_words();
  encoder.out.end({Encoder::text_of_batch(unlist.batch), std::to_string(unlist.records)});
}

std::optional<core::Done> decode(const command::Unlist& /*unlist*/, const Value& value) { return decode_done(value); }

// records.lua gives the form of a row. One that cannot be read is left out, so it is never watched, and never dropped.
std::vector<core::Record> decode_records(const std::vector<Value>& fields, std::size_t first, std::size_t limit) {
  std::vector<core::Record> records;
  for (std::size_t at = first; at < std::min(fields.size(), first + limit); ++at) {
    std::string_view row = fields[at].text;
    const bool is_reader = core::take_field(row, ' ') == "r";
    const bool has_key = core::take_field(row, ' ') == "1";
    const std::string_view token = core::take_field(row, ' ');
    const std::int64_t version = core::take_number(row, ' ');
    const core::Millis span(core::take_number(row, ' '));
    const core::Millis watched(core::take_number(row, ' '));
    if (is_plausible(version, span) && fields[at].text.size() <= longest_row) {
      records.push_back({.key = std::string(row),
                         .token = std::string(token),
                         .version = static_cast<std::uint64_t>(version),
                         .span = span,
                         .watched = std::clamp(watched, core::Millis::zero(), 2 * longest_span),
                         .is_reader = is_reader,
                         .has_key = has_key});
    }
  }
  return records;
}

}  // namespace redlock::redis
