#include "testing/memory_node.hpp"

#include "core/config.hpp"
#include "core/text.hpp"

namespace redlock::testing {
namespace {

using core::Entry;
using core::Op;
using core::Reply;
using core::Verdict;

Reply reply_with(core::Report report) {
  return {.verdict = Verdict::yes, .report = std::make_shared<core::Report>(std::move(report))};
}

}  // namespace

MemoryNode::Result MemoryNode::execute(const core::Batch& batch, core::NodeTime now) {
  data(now);
  if (!core::is_lock_op(batch.op)) {
    return {.replies = {answer(batch.commands.front(), now)}};
  }
  if (batch.op != Op::set && !has_scripts) {
    return {.replies = std::vector<Reply>(batch.commands.size(), {.verdict = Verdict::unloaded})};
  }
  return run_locks(batch);
}

std::string MemoryNode::side_key(std::string_view kind, std::string_view name) {
  std::string key;
  key.reserve(core::side_namespace.size() + kind.size() + name.size());
  key.append(core::side_namespace).append(kind).append(name);
  return key;
}

std::string MemoryNode::pool_of(const core::Bid& bid) { return side_key("permit:", bid.names.front() + ":"); }

core::Names MemoryNode::keys_of(const core::Bid& bid) {
  return bid.kind == core::Kind::permit ? core::Names(pool_of(bid) + std::to_string(bid.permit)) : bid.names;
}

Reply MemoryNode::answer(const core::Command& command, core::NodeTime now) {
  switch (command.op) {
    case Op::load_scripts:
      has_scripts = true;
      return {.verdict = Verdict::yes};
    case Op::check_health:
      // Redis subtracts whole seconds.
      return reply_with(
          core::Health{now, {{.run_id = run_id, .uptime_seconds = (now / 1'000'000) - (started / 1'000'000)}}});
    case Op::read_clock:
      return {.verdict = Verdict::yes, .number = now};
    case Op::probe:
      return reply_with(core::Settings{});
    case Op::inspect:
      return reply_with(inspect(*command.bid));
    case Op::scan:
      return reply_with(scan(command.bid->names.front(), command.cursor));
    default:
      break;
  }
  const std::string key = keys_of(*command.bid).front();
  const std::string* const value = data_.get(key);
  if (value == nullptr || (command.op == Op::shorten && *value != command.bid->token)) {
    return {.verdict = Verdict::no};
  }
  if (command.op == Op::shorten && data_.pttl(key) > command.ttl.count()) {
    data_.pexpire(key, command.ttl.count());
  }
  return {.verdict = Verdict::yes, .text = command.op == Op::read_token ? *value : ""};
}

core::Page MemoryNode::inspect(const core::Bid& bid) {
  core::Page page;
  const std::string pool = pool_of(bid);
  report_key(bid.names.front(), {}, 10'000, page);
  for (const std::string& key : data_.keys(pool)) {
    if (const std::optional<int> permit = core::number_in<int>(std::string_view(key).substr(pool.size()))) {
      report_key(key, {.type = Entry::Type::permit, .permit = *permit}, 1, page);
    }
  }
  for (const std::string& key : {bid.names.front(), pool}) {
    for (const auto& [arrival, ticket] : data_.members(side_key("queue:", key))) {
      if (data_.exists(side_key("ticket:", ticket))) {
        page.entries.push_back({.type = Entry::Type::ticket, .text = ticket});
      }
    }
  }
  return page;
}

// The locks are on the first page and the permits on the second, so that a listing has to follow a cursor.
core::Page MemoryNode::scan(const std::string& start, std::uint64_t cursor) {
  core::Page page{.cursor = cursor == 0 ? 1U : 0U};
  const std::string before = cursor == 0 ? "" : side_key("permit:");
  for (const std::string& key : data_.keys(before + start)) {
    const std::size_t colon = key.rfind(':');
    if (cursor == 0 && !key.starts_with(core::side_namespace)) {
      report_key(key, {.name = key}, 100, page);
    } else if (cursor != 0 && colon >= before.size() + start.size()) {
      report_key(key,
                 {.name = key.substr(before.size(), colon - before.size()),
                  .type = Entry::Type::permit,
                  .permit = std::stoi(key.substr(colon + 1))},
                 100, page);
    }
  }
  return page;
}

// This follows entries.lua.
void MemoryNode::report_key(const std::string& key, Entry entry, std::size_t reader_limit, core::Page& page) {
  const std::int64_t left = data_.pttl(key);
  const std::string* const value = data_.get(key);
  if (left == -1) {
    page.entries.push_back({.name = entry.name, .type = Entry::Type::data});
  } else if (value != nullptr && *value == marker) {
    const std::set<Keyspace::Member>& readers = data_.members(side_key("readers:", key));
    for (std::size_t remaining = readers.size(); const auto& [expiry, token] : readers) {
      if (remaining-- <= reader_limit && expiry >= data_.time()) {
        page.entries.push_back({entry.name, Entry::Type::reader, 0, token, core::Millis(expiry - data_.time())});
      }
    }
  } else if (left >= 0) {
    entry.text = value == nullptr ? "" : value->substr(0, 512);
    entry.time_left = core::Millis(left);
    page.entries.push_back(std::move(entry));
  }
}

}  // namespace redlock::testing
