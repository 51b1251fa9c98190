#include "redis/check.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

// stamp.lua gives the form.
core::Stamp decode_stamp(const Value& value) {
  std::string_view text = value.text;
  core::take_field(text, ' ');
  core::take_field(text, ' ');
  std::array<std::int64_t, 5> fields{};
  std::ranges::generate(fields, [&] { return core::take_number(text, ' '); });
  if (std::ranges::min(fields) < 0) {
    return {};
  }
  const auto [wiped, dated_at, on_node, on_client, watched] = fields;
  return {.id = stamp_id(value),
          .wiped = wiped != 0,
          .dated_at = dated_at,
          .born_on_node = on_node,
          .born_on_client = on_client,
          .watched = core::Millis(watched)};
}

}  // namespace

void encode_check(const core::Check& check, const core::Config& config, Writer& out) {
  using std::to_string;
  out.end({"EVALSHA", check_script.sha1, "0", config.side_prefix(), to_string(check.new_stamp),
           to_string(check.known_stamp), to_string(check.wall_time), to_string(check.age.count()),
           to_string(check.watched.count()), check.note, check.host, to_string(check.note_life.count())});
}

void decode_check(const Value& value, core::Health& health) {
  const std::vector<Value>& rows = value.elements;
  if (rows.empty()) {
    return;
  }
  health.stamp = decode_stamp(rows.front());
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

std::uint64_t stamp_id(const Value& value) {
  std::string_view text = value.text;
  return value.type == Value::Type::bulk ? core::number_in<std::uint64_t>(core::take_field(text, ' ')).value_or(0) : 0;
}

}  // namespace redlock::redis
