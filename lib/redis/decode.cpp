#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.hpp"
#include "redis/commands.hpp"
#include "redis/info.hpp"
#include "redis/probe.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using core::Batch;
using core::Op;
using core::printable;
using core::Reply;
using core::Verdict;
using Type = Value::Type;

Reply reply_with(core::Report report) {
  return {.verdict = Verdict::yes, .report = std::make_shared<core::Report>(std::move(report))};
}

Reply decode_error(std::string_view error) {
  const auto has = [&](const char* mark) { return error.find(mark) != std::string_view::npos; };
  if (error.starts_with("NOSCRIPT")) {
    return {.verdict = Verdict::unloaded};
  }
  // Inside a script a denial is a plain ERR, whose wording depends on the version.
  if (std::ranges::any_of(std::array{"NOPERM", "NOAUTH", "The user executing the script", "ACL failure"}, has)) {
    return {.verdict = Verdict::denied,
            .text = "it refused a command (" + printable(error) + "): check the user's ACL, and grant the right"};
  }
  if (has("READONLY")) {
    return {.verdict = Verdict::read_only, .text = "it has become a replica (READONLY): list independent masters only"};
  }
  return {.verdict = Verdict::failed, .text = printable(error)};
}

std::optional<Reply> decode_claim(const Value& value) {
  if (value.type == Type::integer && value.integer == 1) {
    return Reply{.verdict = Verdict::yes};
  }
  constexpr std::array verdicts{Verdict::yes, Verdict::no, Verdict::queued, Verdict::low_fence};
  const std::vector<Value>& fields = value.elements;
  if (fields.size() < 2 || fields[0].type != Type::integer || fields[1].type != Type::integer ||
      fields[0].integer < 1 || fields[0].integer > std::ssize(verdicts)) {
    return std::nullopt;
  }
  // No fence reaches 2^53, and an expiry that far off is as good as none.
  const std::int64_t number = fields[1].integer;
  return Reply{.verdict = verdicts[static_cast<std::size_t>(fields[0].integer - 1)],
               .number = number >= 0 && number < (1LL << 53) - 1 ? number : -1,
               .text = fields.size() > 2 ? fields[2].text : ""};
}

// The script gives one letter per key. A command's verdict is the worst of its keys'.
bool decode_letters(const Batch& batch, std::string_view letters, std::vector<Reply>& replies) {
  for (const core::Command& command : batch.commands) {
    const std::size_t keys = command.bid->names.size();
    const std::string_view own = letters.substr(0, keys);
    if (own.size() < keys || own.find_first_not_of(batch.op == Op::renew ? "ynr" : "yn") != std::string_view::npos) {
      return false;
    }
    letters.remove_prefix(keys);
    const Verdict held = own.find('r') == std::string_view::npos ? Verdict::yes : Verdict::restored;
    replies.push_back({.verdict = own.find('n') == std::string_view::npos ? held : Verdict::no});
  }
  return letters.empty();
}

bool decode_votes(const Batch& batch, const Value& value, std::vector<Reply>& replies) {
  if (batch.op == Op::set) {
    const bool granted = value.type == Type::status && value.text == "OK";
    replies.push_back({.verdict = granted ? Verdict::yes : Verdict::no});
    return granted || value.type == Type::nil;
  }
  if (batch.op != Op::claim) {
    return decode_letters(batch, value.text, replies);
  }
  return value.elements.size() == batch.commands.size() && std::ranges::all_of(value.elements, [&](const Value& each) {
           std::optional<Reply> claim = decode_claim(each);
           if (claim) {
             replies.push_back(std::move(*claim));
           }
           return claim.has_value();
         });
}

// entries.lua gives the form of a row.
std::optional<core::Entry> decode_entry(std::string_view row) {
  const std::size_t type = std::string_view("wrpqd").find(core::take_field(row, ' '));
  const std::int64_t left = core::take_number(row, ' ');
  const std::int64_t permit = core::take_number(row, ' ');
  const auto name_size = static_cast<std::size_t>(core::take_number(row, ' '));
  if (type == std::string_view::npos || left < 0 || permit < 0 || name_size > row.size()) {
    return std::nullopt;
  }
  return core::Entry{.name = std::string(row.substr(0, name_size)),
                     .type = static_cast<core::Entry::Type>(type),
                     .permit = static_cast<int>(permit),
                     .text = std::string(row.substr(name_size)),
                     .time_left = core::Millis(left)};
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
  if (!cursor || (op == Op::inspect && page.entries.size() + 1 < rows.size())) {
    return {.verdict = Verdict::failed, .text = "its answer is not one that Redis gives: check the address"};
  }
  return reply_with(std::move(page));
}

// A step of the handshake, or a health check, has failed.
std::optional<core::Fault> fail_step(std::string_view command, const Value& value, std::vector<Reply>& replies) {
  core::Fault fault = fault_of(command, value);
  if (!value.is_error()) {
    return fault;
  }
  replies.push_back({.verdict = fault.misconfigured ? Verdict::denied : Verdict::failed, .text = fault.cause});
  return std::nullopt;
}

std::optional<core::Fault> decode_health(const Value& info, const Value& time, std::vector<Reply>& replies) {
  const core::Health health{.time = parse_time(time).value_or(-1), .info = parse_info(info.text)};
  if ((info.is_error() && is_temporary(info.text)) || is_temporary(time.text)) {
    replies.push_back({.verdict = Verdict::failed, .text = "it is busy, or loading its data"});
  } else if (!health.info && !info.is_error()) {
    return fault_of("INFO", info);
  } else if (health.time < 0) {
    return fail_step("TIME", time, replies);
  } else {
    replies.push_back(reply_with(health));
  }
  return std::nullopt;
}

}  // namespace

std::optional<core::Fault> Decoder::decode(const Batch& batch, const Value& value, std::vector<Reply>& replies) {
  const Op op = batch.op;
  if (op == Op::load_scripts) {
    if (value.text != lock_scripts.at(earlier_.size())->sha1) {
      // The core closes the connection at this reply, so the other two are not waited for.
      earlier_.clear();
      return fail_step("SCRIPT LOAD", value, replies);
    }
    if (earlier_.emplace_back(); earlier_.size() == lock_scripts.size()) {
      earlier_.clear();
      replies.push_back({.verdict = Verdict::yes});
    }
  } else if (op == Op::check_health) {
    if (!earlier_.empty()) {
      return decode_health(std::exchange(earlier_, {}).front(), value, replies);
    }
    earlier_.push_back(value);
  } else if (op == Op::probe) {
    if (earlier_.push_back(value); earlier_.size() == probe_replies()) {
      replies.push_back(reply_with(decode_probe(std::exchange(earlier_, {}))));
    }
  } else if (op == Op::read_token && (!value.is_error() || value.text.starts_with("WRONGTYPE"))) {
    replies.push_back(value.type == Type::bulk ? Reply{.verdict = Verdict::yes, .text = value.text}
                                               : Reply{.verdict = Verdict::no});
  } else if (value.is_error()) {
    replies.insert(replies.end(), op == Op::set ? 1 : batch.commands.size(), decode_error(value.text));
  } else if (op == Op::inspect || op == Op::scan) {
    replies.push_back(decode_page(op, value));
  } else if (op == Op::read_clock) {
    replies.push_back({.verdict = Verdict::yes, .number = parse_time(value).value_or(-1)});
  } else if (!decode_votes(batch, value, replies)) {
    return fault_of("a lock command", value);
  }
  return std::nullopt;
}

bool is_temporary(std::string_view error) {
  return std::ranges::any_of(std::array{"LOADING", "BUSY", "MISCONF", "MASTERDOWN", "OOM", "ERR max number of clients"},
                             [&](const char* start) { return error.starts_with(start); });
}

core::Fault fault_of(std::string_view command, const Value& value) {
  if (!value.is_error()) {
    return {fmt::format("its answer to {} is not one that Redis gives: check the address", command)};
  }
  if (is_temporary(value.text)) {
    return {printable(value.text)};
  }
  if (value.text.starts_with("NOAUTH")) {
    return {"it needs a password (NOAUTH): add one to its address", true};
  }
  return {fmt::format("it refused {} ({}): check its ACL and settings", command, printable(value.text)), true};
}

}  // namespace redlock::redis
