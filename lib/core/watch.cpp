#include "core/watch.hpp"

#include <algorithm>
#include <utility>

#include "core/context.hpp"

namespace redlock::core {
namespace {

constexpr std::size_t records_per_command = 500;

RecordId id_of(const Record& record) { return {record.key, record.token, record.promise.version}; }

std::size_t bytes_of(const RecordId& id) { return 200 + std::get<0>(id).size() + std::get<1>(id).size(); }

// Returns how long the record keeps this client out, unless it is renewed.
Millis watch_until_over(Context& context, const Record& record, Instant first_seen) {
  const Millis watch_left = std::chrono::ceil<Millis>(context.watch.add(record, first_seen) - context.now);
  const WallTime deadline = record.promise.deadline;
  const bool by_clock = context.config.expiry == Expiry::confirmed && deadline != 0;
  const Millis left = by_clock ? std::min(watch_left, Millis(deadline - context.wall.earliest(context.now))) : watch_left;
  return std::max(left, Millis::zero());
}

}  // namespace

Instant Watch::add(const Record& record, Instant first_seen) {
  const Promise& promise = record.promise;
  const Duration drift = context_.config.drift(promise.span);
  const Instant due = first_seen + promise.span + drift;
  const auto [entry, is_new] = times_.try_emplace(id_of(record), due);
  if (is_new && bytes_ >= max_bytes && due > context_.now) {
    times_.erase(entry);
    return due;
  }
  if (!is_new) {
    if (entry->second <= due) {
      return entry->second;
    }
    const auto [first, last] = by_time_.equal_range(std::exchange(entry->second, due));
    by_time_.erase(std::find_if(first, last, [&](const auto& each) { return each.second == entry; }));
  }
  by_time_.emplace(due, entry);
  bytes_ += is_new ? bytes_of(entry->first) : 0;

  // A holder whose clock was far ahead would keep out, for years, callers that do not stay to watch. The new deadline is
  // read after the record was seen. A claim could not lower it, since it may have been sent before the record was made.
  const WallTime deadline = context_.wall.latest(context_.now) + promise.span.count();
  if (is_new && context_.config.expiry == Expiry::confirmed && Millis(promise.deadline - deadline) > std::chrono::ceil<Millis>(drift)) {
    to_lower_.emplace_back(record).promise.deadline = deadline;
  }
  return due;
}

Instant Watch::next_due() const {
  if (!to_lower_.empty()) {
    return context_.now;
  }
  return by_time_.empty() ? never : by_time_.begin()->first;
}

void Watch::act() {
  std::vector<Record> records = std::exchange(to_lower_, {});
  while (!by_time_.empty() && by_time_.begin()->first <= context_.now) {
    const Times::iterator entry = by_time_.extract(by_time_.begin()).mapped();
    const auto& [key, token, version] = entry->first;
    records.push_back({.key = key, .token = token, .promise = {.version = version}});
    bytes_ -= bytes_of(entry->first);
    times_.erase(entry);
    if (records.size() >= records_per_command) {
      send(std::exchange(records, {}));
    }
  }
  if (!records.empty()) {
    send(std::move(records));
  }
}

// A node that misses this keeps the record until it is seen there, and watched, again.
void Watch::send(std::vector<Record> records) {
  context_.send({.op = Op::revise, .arguments = std::make_shared<Arguments>(std::move(records))}, context_.able_to_lock());
}

void SeenRecords::on_refusal(Context& context, Round& round) {
  std::map<RecordId, Instant> seen;
  for (auto& [node, reply] : round.details) {
    std::optional<Millis> left;
    for (const Record& record : reply.records()) {
      const auto known = first_seen_.find(id_of(record));
      const Instant since = seen[id_of(record)] = known == first_seen_.end() ? context.now : known->second;
      if (!record.has_key) {
        // One permit is enough, but a writer needs every reader gone.
        const Millis its = watch_until_over(context, record, since);
        left = round.command.bid->kind == Kind::permit ? std::min(left.value_or(its), its) : std::max(left.value_or(its), its);
      }
    }
    if (reply.verdict == Verdict::recorded && left) {
      reply.number = left->count();
    }
  }
  first_seen_ = std::move(seen);
}

}  // namespace redlock::core
