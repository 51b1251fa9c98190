#include "core/watch.hpp"

#include <algorithm>
#include <optional>

#include "core/context.hpp"

namespace redlock::core {
namespace {

constexpr std::ptrdiff_t records_per_command = 500;

// Returns how long the record keeps this client out, unless it is renewed.
Millis watch_until_over(Context& context, Node node, const Record& record, Instant first_seen) {
  Millis left = std::chrono::ceil<Millis>(context.watch.add(node, record, first_seen) - context.now);
  if (const WallTime deadline = record.promise.deadline; context.config.expiry == Expiry::confirmed && deadline != 0) {
    left = std::min(left, Millis(deadline - context.wall.earliest(context.now)));
  }
  return std::max(left, Millis::zero());
}

}  // namespace

std::size_t Watch::bytes_of(const Id& id) { return 2 * (150 + std::get<1>(id).size() + std::get<2>(id).size()); }

Instant Watch::add(Node node, const Record& record, Instant first_seen) {
  const Instant due = first_seen + record.promise.span + context_.config.drift(record.promise.span);
  Id id{node, record.key, record.token, record.promise.version};
  if (const auto known = times_.find(id); known != times_.end()) {
    if (known->second <= due) {
      return known->second;
    }
    by_time_.erase({known->second, id});
  } else if (bytes_ >= max_bytes && due > context_.now) {
    return due;
  } else {
    bytes_ += bytes_of(id);
    lower_if_far_off(node, record);
  }
  times_[id] = due;
  by_time_.emplace(due, std::move(id));
  return due;
}

// A holder whose clock was far ahead would keep out, for years, callers that do not stay to watch. The new deadline is
// read after the record was seen. A claim could not lower it, since it may have been sent before the record was made.
void Watch::lower_if_far_off(Node node, const Record& record) {
  const Config& config = context_.config;
  const WallTime deadline = context_.wall.latest(context_.now) + record.promise.span.count();
  const Millis allowance = std::chrono::ceil<Millis>(config.drift(record.promise.span));
  if (config.expiry == Expiry::confirmed && Millis(record.promise.deadline - deadline) > allowance) {
    revisions_[node].emplace_back(record).promise.deadline = deadline;
  }
}

Instant Watch::next_due() const {
  if (!revisions_.empty()) {
    return context_.now;
  }
  return by_time_.empty() ? never : by_time_.begin()->first;
}

// A node that misses a revision keeps the record until it is seen there, and watched, again.
void Watch::act() {
  while (!by_time_.empty() && by_time_.begin()->first <= context_.now) {
    const Id id = std::move(by_time_.extract(by_time_.begin()).value().second);
    const auto& [node, key, token, version] = id;
    revisions_[node].push_back({.key = key, .token = token, .promise = {.version = version}});
    bytes_ -= bytes_of(id);
    times_.erase(id);
  }
  for (const auto& [node, records] : revisions_) {
    for (auto first = records.begin(); first != records.end();) {
      const auto last = first + std::min(records.end() - first, records_per_command);
      context_.send({.op = Op::revise, .arguments = std::make_shared<Arguments>(std::vector(first, last))},
                    NodeSet::of(node) & context_.able_to_lock());
      first = last;
    }
  }
  revisions_.clear();
}

void SeenRecords::on_refusal(Context& context, Round& round) {
  const bool one_is_enough = round.command.bid->kind == Kind::permit;
  Times seen;
  for (auto& [node, reply] : round.details) {
    std::optional<Millis> left;
    for (const Record& record : reply.records()) {
      const Times::key_type id{node, record.token, record.promise.version};
      const auto known = first_seen_.find(id);
      const Instant since = seen[id] = known == first_seen_.end() ? context.now : known->second;
      if (!record.has_key) {
        const Millis its = watch_until_over(context, node, record, since);
        left = one_is_enough ? std::min(left.value_or(its), its) : std::max(left.value_or(its), its);
      }
    }
    if (reply.verdict == Verdict::recorded && left) {
      reply.number = left->count();
    }
  }
  // What a node that has not answered yet had before may well still be there.
  std::erase_if(first_seen_, [&](const auto& entry) { return !round.pending().has(std::get<0>(entry.first)); });
  first_seen_.merge(seen);
}

}  // namespace redlock::core
