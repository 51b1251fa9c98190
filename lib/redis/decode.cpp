#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "redis/commands.hpp"
#include "redis/errors.hpp"
#include "redis/info.hpp"
#include "redis/probe.hpp"

namespace redlock::redis {
namespace {

using core::Batch;
using core::Op;
using core::Reply;
using core::reply_with;
using core::Trouble;
using core::Verdict;
using Type = Value::Type;

// entries.lua gives the form of a row.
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

// Somebody's odd data can spoil a row. That must not cost the connection, nor hide the other names of a listing.
Reply decode_page(Op op, const Value& value) {
  const std::vector<Value>& rows = value.elements;
  const auto cursor = rows.empty() ? std::nullopt : core::number_in<std::uint64_t>(rows.front().text);
  core::Page page{.cursor = cursor.value_or(0)};
  for (std::size_t row = 1; row < rows.size(); ++row) {
    if (std::optional<core::Entry> entry = decode_entry(rows[row].text)) {
      page.entries.push_back(std::move(*entry));
    }
  }
  if (!cursor || (op != Op::scan && page.entries.size() + 1 < rows.size())) {
    return reply_of(fault_of(Trouble::not_redis, "a script"));
  }
  return reply_with(std::move(page));
}

Reply reply_to_probe(const std::vector<Value>& values, std::string_view key_prefix) {
  const auto refusal =
      std::ranges::find_if(values, [](const Value& value) { return value.is_error() && is_occupied(value.text); });
  return refusal == values.end() ? reply_with(decode_probe(values, key_prefix))
                                 : decode_error(refusal->text, key_prefix);
}

// sweep.lua gives the fields.
core::Swept decode_sweep(const std::vector<Value>& fields) {
  core::Swept swept;
  if (fields.size() >= 2) {
    swept.shortest_span = core::Millis(std::max<std::int64_t>(fields[0].integer, 0));
    swept.has_more = fields[1].integer == 1;
  }
  if (fields.size() >= 4) {
    swept.overdue = decode_records(fields[2].elements, 0, 500);
    swept.asked_for = decode_records(fields[3].elements, 0, 600);
  }
  return swept;
}

// For a command that is answered by one value.
std::optional<Reply> decode_single(Op op, const Value& value, std::string_view key_prefix) {
  if (value.is_error()) {
    return decode_error(value.text, key_prefix);
  }
  if (op == Op::read_expiry) {
    return Reply{.verdict = value.integer == -1 ? Verdict::data : Verdict::no};
  }
  if (op == Op::inspect || op == Op::scan || op == Op::watch) {
    return decode_page(op, value);
  }
  if (op == Op::read_clock) {
    return Reply{.verdict = Verdict::yes, .number = parse_time(value).value_or(-1)};
  }
  if (op == Op::sweep) {
    return reply_with(decode_sweep(value.elements));
  }
  if (value.text == "y" || value.text == "n") {
    return Reply{.verdict = value.text == "y" ? Verdict::yes : Verdict::no};
  }
  return std::nullopt;
}

}  // namespace

std::optional<core::Fault> Decoder::decode(const Batch& batch, const Value& value, std::vector<Reply>& replies) {
  const Op op = batch.op;
  if (core::is_lock_op(op)) {
    return decode_lock(batch, value, replies);
  }
  if (op == Op::load_scripts) {
    return decode_loading(value, replies);
  }
  if (op == Op::check_health) {
    return decode_health(batch, value, replies);
  }
  if (op == Op::probe) {
    if (earlier_.push_back(value); earlier_.size() == probe_replies()) {
      replies.push_back(reply_to_probe(std::exchange(earlier_, {}), key_prefix_));
    }
  } else if (std::optional<Reply> reply = decode_single(op, value, key_prefix_)) {
    replies.push_back(std::move(*reply));
  } else {
    return fault_of(Trouble::not_redis, "a lock command");
  }
  return std::nullopt;
}

// records.lua gives the form of a row. One that cannot be read is never watched, and so never dropped.
std::vector<core::Record> decode_records(const std::vector<Value>& fields, std::size_t first, std::size_t limit) {
  constexpr std::size_t longest_row = 10'000;
  constexpr core::Millis longest_span = std::chrono::days(30);
  std::vector<core::Record> records;
  for (std::size_t at = first; at < std::min(fields.size(), first + limit); ++at) {
    std::string_view row = fields[at].text;
    const bool is_reader = core::take_field(row, ' ') == "r";
    const bool has_key = core::take_field(row, ' ') == "1";
    const std::string_view token = core::take_field(row, ' ');
    const std::int64_t version = core::take_number(row, ' ');
    const core::Millis span(core::take_number(row, ' '));
    const core::Millis watched(core::take_number(row, ' '));
    if (version >= 0 && span.count() >= 0 && span <= longest_span && fields[at].text.size() <= longest_row) {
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
