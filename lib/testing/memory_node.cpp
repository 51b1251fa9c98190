#include "testing/memory_node.hpp"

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
  const bool calls_script = batch.op != Op::set && (core::is_lock_op(batch.op) || batch.op == Op::sweep ||
                                                    batch.op == Op::revise || batch.op == Op::watch);
  if (calls_script && !has_scripts) {
    return {.replies = std::vector<Reply>(batch.commands.size(), {.verdict = Verdict::unloaded})};
  }
  if (!core::is_lock_op(batch.op)) {
    return {.replies = {answer(batch, now)}};
  }
  Result result = MemoryScript(*this, batch).run();
  const std::uint64_t stamp = batch.rules.reads_stamp && core::is_vote(batch.op) ? stamp_id() : 0;
  for (Reply& reply : result.replies) {
    reply.stamp = stamp;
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
      return reply_with(check_health(std::get<core::Check>(*command.arguments), now));
    case Op::sweep:
      return records.sweep(command.ttl);
    case Op::revise:
      records.revise(std::get<std::vector<core::Record>>(*command.arguments));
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
  for (const MemoryRecords::Stored& record : MemoryRecords(data_, batch).live(key, false, reader_limit, false)) {
    const core::Promise& promise = record.promise;
    if (!record.has_key) {
      entry.type = record.reading ? Entry::Type::reader : entry.type;
      entry.text = record.token;
      entry.time_left = promise.deadline == 0
                            ? promise.span
                            : std::min(promise.span, core::Millis(promise.deadline - batch.overdue_until()));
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
