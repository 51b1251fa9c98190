// How a memory node sets, renews, swaps and releases keys.

#include <algorithm>
#include <utility>

#include "testing/memory_script.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {

using core::Bid;
using core::Kind;
using core::Op;
using core::Reply;
using core::Verdict;

MemoryNode::Result MemoryScript::run() && {
  result_.replies.reserve(batch_.commands.size());
  for (const Command& command : batch_.commands) {
    result_.replies.push_back(answer(command));
  }
  if (batch_.op == Op::claim) {
    trim_floors();
  } else if (batch_.op == Op::release) {
    pass_on();
  }
  return std::move(result_);
}

Reply MemoryScript::answer(const Command& command) {
  switch (batch_.op) {
    case Op::set:
      return {.verdict = set(command)};
    case Op::claim:
      return command.bid->kind == Kind::permit ? claim_permits(command) : claim_keys(command);
    case Op::renew:
      return renew(command);
    case Op::swap:
      return swap_token(command);
    default:
      return release(command);
  }
}

Verdict MemoryScript::set(const Command& command) {
  const std::string& key = command.bid->names.front();
  if (uses_records_) {
    records_.index_if_new(key, command);
  }
  const bool has_key = data_.set_nx(key, command.bid->token, command.ttl.count());
  const bool has_record = !uses_records_ || records_.write_if_vacant(key, command);
  if (!has_key) {
    return has_record ? Verdict::foreign : Verdict::no;
  }
  return has_record ? Verdict::yes : Verdict::recorded;
}

bool MemoryScript::holds(const std::string& key, std::string_view expected) {
  const std::string* value = data_.get(key);
  return value != nullptr && *value == expected;
}

// readers.lua

void MemoryScript::drop_expired(const std::string& set) { data_.zrem_below(set, data_.time()); }

void MemoryScript::expire_with_last_reader(const std::string& key, const std::string& readers) {
  if (!data_.exists(readers)) {
    data_.del(key);
    return;
  }
  const std::int64_t deadline = data_.members(readers).rbegin()->first;
  data_.pexpireat(key, deadline);
  data_.pexpireat(readers, deadline);
}

bool MemoryScript::add_reader(const std::string& key, const std::string& token, std::int64_t ttl) {
  const std::string readers = side_key("readers:", key);
  if (data_.set_nx(key, readers_marker, ttl)) {
    data_.del(readers);
  }
  drop_expired(readers);
  const std::optional<std::int64_t> before = data_.zscore(readers, token);
  data_.zadd(readers, std::max(before.value_or(0), data_.time() + ttl), token);
  expire_with_last_reader(key, readers);
  return before.has_value();
}

bool MemoryScript::remove_reader(const std::string& key, const std::string& token) {
  const std::string readers = side_key("readers:", key);
  drop_expired(readers);
  if (!data_.zrem(readers, token)) {
    return false;
  }
  expire_with_last_reader(key, readers);
  return true;
}

// keep.lua

std::string MemoryScript::payload_of(std::string_view token) { return side_key("payload:", token); }

void MemoryScript::keep_payload(const Command& command) {
  const Bid& bid = *command.bid;
  if (!bid.payload.empty() && data_.pttl(payload_of(bid.token)) < command.ttl.count()) {
    data_.set(payload_of(bid.token), *bid.payload, command.ttl.count());
  }
}

Verdict MemoryScript::keep_key(const std::string& key, const Command& command) {
  const Bid& bid = *command.bid;
  const std::int64_t ttl = command.ttl.count();
  if (bid.kind == Kind::shared) {
    return add_reader(key, bid.token, ttl) ? Verdict::yes : Verdict::restored;
  }
  if (data_.set_nx(key, bid.token, ttl)) {
    return Verdict::restored;
  }
  if (data_.pttl(key) < ttl) {
    data_.pexpire(key, ttl);
  }
  return Verdict::yes;
}

// renew.lua

Verdict MemoryScript::renew(const std::string& key, const Command& command) {
  const Bid& bid = *command.bid;
  const bool reading = bid.kind == Kind::shared;
  const bool is_usual =
      renewed_.insert(key).second && !reading && bid.payload.empty() && command.promise.span == command.ttl;
  if (data_.exists(key) && !holds(key, reading ? readers_marker : bid.token)) {
    return Verdict::no;
  }
  if (!uses_records_) {
    return keep_key(key, command);
  }
  const std::optional<MemoryRecords::Stored> own = records_.find(key, bid.token);
  if (!own && !records_.against(key, reading, 1).empty()) {
    return Verdict::no;
  }
  if (!own || own->version < command.promise.version) {
    records_.write(key, command, own);
    if (own && is_usual && data_.exists(key)) {
      data_.pexpire(key, command.ttl.count());
    }
  }
  return keep_key(key, command);
}

Reply MemoryScript::renew(const Command& command) {
  Verdict worst = Verdict::yes;
  for (const std::string& key : keys_of(*command.bid)) {
    const Verdict verdict = renew(key, command);
    if (verdict != Verdict::no) {
      keep_payload(command);
    }
    worst = std::max(worst, verdict);
  }
  return {.verdict = worst};
}

// swap.lua

Verdict MemoryScript::verdict_on_swap(const std::string& key, const Command& command) {
  const auto& from = std::get<core::Swap>(*command.arguments);
  const bool was_reading = from.kind == Kind::shared;
  if (data_.exists(key) && !holds(key, was_reading ? readers_marker : from.token)) {
    return Verdict::no;
  }
  if (uses_records_ && !records_.find(key, from.token) &&
      (!from.may_restore || !records_.against(key, was_reading, 1).empty())) {
    return Verdict::no;
  }
  if (data_.exists(key) &&
      (!was_reading || data_.zscore(side_key("readers:", key), from.token).value_or(-1) >= data_.time())) {
    return Verdict::yes;
  }
  return from.may_restore ? Verdict::restored : Verdict::no;
}

void MemoryScript::swap_key(const std::string& key, const Command& command) {
  const auto& from = std::get<core::Swap>(*command.arguments);
  const bool was_reading = from.kind == Kind::shared;
  Command lasting = command;
  if (!from.may_restore) {
    const std::int64_t left =
        was_reading ? data_.zscore(side_key("readers:", key), from.token).value_or(0) - data_.time() : data_.pttl(key);
    lasting.ttl = std::max(command.ttl, core::Millis(left));
  }
  if (!was_reading) {
    data_.del(key);
  } else if (data_.exists(key)) {
    remove_reader(key, from.token);
  }
  keep_key(key, lasting);
  if (uses_records_) {
    records_.replace(key, command);
  }
}

Reply MemoryScript::swap_token(const Command& command) {
  const std::vector<std::string> keys = keys_of(*command.bid);
  Verdict worst = Verdict::yes;
  for (const std::string& key : keys) {
    worst = std::max(worst, verdict_on_swap(key, command));
    if (worst == Verdict::no) {
      return {.verdict = worst};
    }
  }
  for (const std::string& key : keys) {
    swap_key(key, command);
  }
  keep_payload(command);
  return {.verdict = worst};
}

// release.lua

Reply MemoryScript::release(const Command& command) {
  const Bid& bid = *command.bid;
  bool all_held = true;
  bool is_first = true;
  for (const std::string& key : keys_of(bid)) {
    const bool held = holds(key, bid.token) || (holds(key, readers_marker) && remove_reader(key, bid.token));
    if (uses_records_) {
      records_.release(key, bid.token);
    }
    const bool is_permit = bid.kind == Kind::permit;
    const bool has_place = std::exchange(is_first, false) || !is_permit;
    released_.push_back({&command, key, is_permit ? pool_of(bid) : key, held, has_place});
    all_held = all_held && held;
  }
  if (!bid.payload.empty()) {
    data_.del(payload_of(bid.token));
  }
  return {.verdict = all_held ? Verdict::yes : Verdict::no};
}

void MemoryScript::pass_on() {
  for (const Released& each : released_) {
    if (holds(each.key, each.command->bid->token)) {
      data_.del(each.key);
    }
  }
  std::erase_if(released_, [](const Released& each) { return !each.has_place; });
  for (const auto& [command, key, place, held, has_place] : released_) {
    if (command->keep_waiting && held && !command->bid->ticket.empty()) {
      enqueue(queue_of(place), *command->bid->ticket);
    }
  }
  for (const auto& [command, key, place, held, has_place] : released_) {
    const std::string queue = queue_of(place);
    const std::string& ticket = *command->bid->ticket;
    if (!command->keep_waiting || ticket.empty()) {
      dequeue(queue, ticket);
      if (!command->has_successor || count_of(ticket_at(queue, 0)) > 1) {
        wake_if_open(queue, key);
      }
    } else if (held && !blocker(queue, ticket, command->bid->kind == Kind::shared, 1).empty()) {
      wake_if_open(queue, key);
    }
    tell_watchers(place);
  }
}

}  // namespace redlock::testing
