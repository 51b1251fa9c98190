#include "testing/memory_node.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "testing/memory_records.hpp"
#include "testing/memory_script.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

using core::Entry;
using core::Op;
using core::Reply;
using core::reply_with;
using core::Verdict;

// The keys that start so, and exist or have a record.
std::set<std::string> keys_in_use(const Keyspace& data, const std::string& start) {
  const std::vector<std::string> existing = data.keys(start);
  std::set<std::string> keys(existing.begin(), existing.end());
  for (const std::string& place : data.keys(MemoryRecords::place_of(start))) {
    keys.insert(place.substr(MemoryRecords::place_of("").size()));
  }
  return keys;
}

}  // namespace

MemoryNode::Result MemoryNode::execute(const core::Batch& batch, core::NodeTime now) {
  data(now);
  constexpr std::array script_ops{Op::claim,  Op::renew, Op::swap,    Op::release, Op::sweep,
                                  Op::revise, Op::watch, Op::inspect, Op::shorten};
  const bool calls_script = std::ranges::count(script_ops, batch.op) > 0;
  if (calls_script && !has_scripts) {
    return {.replies = std::vector<Reply>(batch.commands.size(), {.verdict = Verdict::unloaded})};
  }
  if (batch.op == Op::sweep) {
    return sweep(batch);
  }
  if (!core::is_lock_op(batch.op)) {
    return {.replies = {answer(batch, now)}};
  }
  Result result = MemoryScript(*this, batch).run();
  const core::Memory memory =
      batch.rules.reads_stamp && core::is_vote(batch.op) ? read_memory(batch.rules) : core::Memory{};
  for (Reply& reply : result.replies) {
    reply.memory = memory;
  }
  return result;
}

Reply MemoryNode::answer(const core::Batch& batch, core::NodeTime now) {
  const core::Command& command = batch.commands.front();
  MemoryRecords records(data_, batch);
  switch (command.op) {
    case Op::load_scripts:
      has_scripts = true;
      return {.verdict = Verdict::yes};
    case Op::check_health:
      return reply_with(check_health(batch, now));
    case Op::revise:
      records.revise(std::get<std::vector<core::Revision>>(*command.arguments));
      return {.verdict = Verdict::yes};
    case Op::read_expiry:
      return {.verdict = data_.pttl(command.bid->names.front()) == -1 ? Verdict::data : Verdict::no};
    case Op::read_clock:
      return {.verdict = Verdict::yes, .number = now};
    case Op::probe:
      return reply_with(core::Settings{});
    case Op::inspect:
      return reply_with(inspect(batch));
    case Op::scan:
      return reply_with(scan(batch));
    case Op::watch:
      return reply_with(watch(batch));
    default:
      return shorten(batch);
  }
}

// The pace follows pace.lua.
MemoryNode::Result MemoryNode::sweep(const core::Batch& batch) {
  const auto& asked = std::get<core::Sweep>(*batch.commands.front().arguments);
  const std::string* const stored = data_.get(side_key("pace"));
  const core::Millis pace(stored ? core::number_in(*stored).value_or(0) : 0);
  const core::Millis own = asked.shortest_span;
  const bool sets_pace = own.count() > 0 && (pace.count() == 0 || own <= pace);
  Result result;
  if (sets_pace) {
    data_.set(side_key("pace"), std::to_string(own.count()), asked.span_life.count());
    if (own != pace && may_publish_ && !channels_.empty()) {
      result.notices.push_back({std::string(pace_channel), std::string(core::pace_notice)});
    }
  }
  core::Swept swept = MemoryRecords(data_, batch).sweep(asked);
  swept.shortest_span = sets_pace ? own : pace;
  result.replies.push_back(reply_with(std::move(swept)));
  return result;
}

Reply MemoryNode::shorten(const core::Batch& batch) {
  const core::Command& command = batch.commands.front();
  MemoryRecords records(data_, batch);
  Verdict verdict = Verdict::no;
  for (const std::string& key : keys_of(*command.bid)) {
    if (const auto record = records.find(key, command.bid->token)) {
      records.drop(*record);
      verdict = Verdict::yes;
    }
    if (const std::string* const value = data_.get(key); value != nullptr && *value == command.bid->token) {
      if (data_.pttl(key) > command.ttl.count()) {
        data_.pexpire(key, command.ttl.count());
      }
      verdict = Verdict::yes;
    }
  }
  return {.verdict = verdict};
}

core::Page MemoryNode::holders(const core::Batch& batch, std::size_t reader_limit, int permits) {
  const core::Bid& bid = *batch.commands.front().bid;
  core::Page page;
  const std::string pool = pool_of(bid);
  report_key(bid.names.front(), {}, reader_limit, page);
  report_lone_records(batch, bid.names.front(), {}, reader_limit, page);
  for (const std::string& key : keys_in_use(data_, pool)) {
    if (const std::optional<int> permit = core::number_in<int>(std::string_view(key).substr(pool.size()));
        permit && *permit < permits) {
      report_key(key, {.type = Entry::Type::permit, .permit = *permit}, 1, page);
      report_lone_records(batch, key, {.type = Entry::Type::permit, .permit = *permit}, 1, page);
    }
  }
  return page;
}

core::Page MemoryNode::watch(const core::Batch& batch) {
  const core::Bid& bid = *batch.commands.front().bid;
  const bool all_kinds = bid.kind == core::Kind::permit;
  if (!bid.ticket.empty()) {
    MemoryScript script(*this, batch);
    script.add_watcher(bid.names.front(), *bid.ticket);
    if (all_kinds && bid.permits > 0) {
      script.add_watcher(pool_of(bid), *bid.ticket);
    }
  }
  if (all_kinds) {
    return holders(batch, 100, bid.permits);
  }
  core::Page page;
  const std::int64_t left = data_.pttl(bid.names.front());
  if (const std::string* const value = data_.get(bid.names.front()); value != nullptr && *value != readers_marker) {
    const std::string token = value->substr(0, 512);
    page.entries.push_back({.text = token,
                            .time_left = core::Millis(left < 0 ? MemoryScript::watch_life : left),
                            .payload = payload_of(token)});
  }
  return page;
}

core::Page MemoryNode::inspect(const core::Batch& batch) {
  const core::Bid& bid = *batch.commands.front().bid;
  core::Page page = holders(batch, 10'000, 1000);
  for (const std::string& key : {bid.names.front(), pool_of(bid)}) {
    for (const auto& [arrival, ticket] : data_.members(side_key("queue:", key))) {
      if (data_.exists(MemoryScript::life_of(ticket))) {
        page.entries.push_back({.type = Entry::Type::ticket, .text = ticket});
      }
    }
  }
  return page;
}

// The locks are on the first page and the permits on the second, so that a listing has to follow a cursor.
core::Page MemoryNode::scan(const core::Batch& batch) {
  const std::string& start = batch.commands.front().bid->names.front();
  const std::uint64_t cursor = batch.commands.front().cursor;
  core::Page page{.cursor = cursor == 0 ? 1U : 0U};
  const std::string before = cursor == 0 ? "" : side_key("permit:");
  for (const std::string& key : keys_in_use(data_, before + start)) {
    const std::size_t colon = key.rfind(':');
    Entry entry{.name = key};
    if (cursor != 0 && colon >= before.size() + start.size()) {
      entry = {.name = key.substr(before.size(), colon - before.size()),
               .type = Entry::Type::permit,
               .permit = std::stoi(key.substr(colon + 1))};
    } else if (key.starts_with(core::side_namespace)) {
      continue;
    }
    report_key(key, entry, 100, page);
    report_lone_records(batch, key, entry, 100, page);
  }
  return page;
}

void MemoryNode::report_lone_records(const core::Batch& batch, const std::string& key, Entry entry,
                                     std::size_t reader_limit, core::Page& page) {
  for (const MemoryRecords::Stored& record : MemoryRecords(data_, batch).against(key, false, reader_limit)) {
    if (!record.has_key) {
      entry.type = record.is_reader ? Entry::Type::reader : entry.type;
      entry.text = record.token;
      entry.time_left = std::max(record.span - record.watched, core::Millis::zero());
      entry.record_only = true;
      page.entries.push_back(entry);
    }
  }
}

std::string MemoryNode::payload_of(const std::string& token) {
  const std::string* const payload = data_.get(MemoryScript::payload_of(token));
  return payload ? *payload : "";
}

// This follows entries.lua.
void MemoryNode::report_key(const std::string& key, Entry entry, std::size_t reader_limit, core::Page& page) {
  const std::int64_t left = data_.pttl(key);
  const std::string* const value = data_.get(key);
  if (left == -1) {
    page.entries.push_back({.name = entry.name, .type = Entry::Type::data});
  } else if (value != nullptr && *value == readers_marker) {
    const std::set<Keyspace::Member>& readers = data_.members(side_key("readers:", key));
    for (std::size_t remaining = readers.size(); const auto& [expiry, token] : readers) {
      if (remaining-- <= reader_limit && expiry >= data_.time()) {
        page.entries.push_back(
            {entry.name, Entry::Type::reader, 0, token, core::Millis(expiry - data_.time()), false, payload_of(token)});
      }
    }
  } else if (left >= 0) {
    entry.text = value == nullptr ? "" : value->substr(0, 512);
    entry.time_left = core::Millis(left);
    entry.payload = payload_of(entry.text);
    page.entries.push_back(std::move(entry));
  }
}

}  // namespace redlock::testing
