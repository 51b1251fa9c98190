#include "records/record_expiry.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/context.hpp"

namespace redlock::core {
namespace {

constexpr std::ptrdiff_t revisions_per_command = 500;

// A process that is killed loses at most about this much of its watch, or a tenth of the span if that is less.
constexpr Millis longest_unstored{1000};

// A reply that was on its way, or a node that missed the drop, can still report the record. Its watch must not start
// afresh then.
constexpr Millis memory_after_drop{1000};

}  // namespace

std::size_t Watch::bytes_of(const Entries::value_type& entry) {
  const auto& [node, key, reader] = entry.first;
  return 350 + (2 * (key.size() + reader.size())) + entry.second.token.size();
}

bool Watch::has_room_for(Cause cause) const {
  switch (cause) {
    case Cause::in_the_way:
      return bytes_ < max_bytes / 4;
    case Cause::overdue:
      return bytes_ < max_bytes / 4 * 3;
    case Cause::keyless:
      break;
  }
  return bytes_ < max_bytes;
}

void Watch::erase(Entries::iterator entry) {
  bytes_ -= bytes_of(*entry);
  by_time_.erase({entry->second.due, entry->first});
  entries_.erase(entry);
}

Millis Watch::add(Node node, const Record& record, Cause cause) {
  const Instant now = context_.now;
  Id id{node, record.key, record.is_reader ? record.token : ""};
  Entry entry{.token = record.token,
              .version = record.version,
              .since = now - record.watched,
              .due = never,
              .seems_dead = cause != Cause::in_the_way};
  const auto known = entries_.find(id);
  const bool is_known = known != entries_.end();
  if (is_known) {
    if (const Entry& old = known->second; old.token == entry.token && old.version == entry.version) {
      entry.since = std::min(entry.since, old.since);
      entry.seems_dead = entry.seems_dead || old.seems_dead;
    }
    erase(known);
  }
  entry.due = entry.since + context_.config.time_to_watch(record.span);
  const Millis left = std::chrono::ceil<Millis>(std::max(entry.due, now) - now);

  // Those who asked for a sweep have checked the room, and the node may have put its records off for this client.
  if (is_known || cause == Cause::overdue || has_room_for(cause)) {
    by_time_.emplace(entry.due, id);
    const auto& added = *entries_.emplace(std::move(id), std::move(entry)).first;
    bytes_ += bytes_of(added);
    const Duration unstored = now - added.second.since - record.watched;
    if (added.second.seems_dead && left > Millis::zero() &&
        unstored >= std::clamp(record.span / 10, Millis(1), longest_unstored)) {
      store_watched_time(added);
    }
  }
  return left;
}

Millis Watch::add_obstacle(Node node, const Record& record) {
  return add(node, record, record.has_key ? Cause::in_the_way : Cause::keyless);
}

void Watch::on_refusal(Node node, const Bid& bid, Reply& reply) {
  std::optional<Millis> left;
  for (const Record& record : reply.records()) {
    const Millis its = add_obstacle(node, record);
    // A claim of permits can go on when any of them falls free, and any other only when all its obstacles have gone.
    left = bid.kind == Kind::permit ? std::min(left.value_or(its), its) : std::max(left.value_or(its), its);
  }
  if (left && (reply.verdict == Verdict::recorded || reply.number >= 0)) {
    reply.key_time_left = Millis(reply.number);
    reply.number = std::max(reply.number, left->count());
  }
}

// The time is read after the record was seen, so it holds however late the command arrives.
void Watch::store_watched_time(const Entries::value_type& entry) {
  const auto& [node, key, reader] = entry.first;
  const Entry& watched = entry.second;
  revisions_[node].push_back(
      {key, watched.token, watched.version, std::chrono::floor<Millis>(context_.now - watched.since)});
}

void Watch::hand_over() {
  for (const auto& entry : entries_) {
    if (entry.second.seems_dead && !entry.second.is_dropped) {
      store_watched_time(entry);
    }
  }
  entries_.clear();
  by_time_.clear();
  bytes_ = 0;
  act();
}

Instant Watch::next_due() const {
  if (!revisions_.empty()) {
    return context_.now;
  }
  return by_time_.empty() ? never : by_time_.begin()->first;
}

void Watch::act() {
  while (!by_time_.empty() && by_time_.begin()->first <= context_.now) {
    const auto found = entries_.find(by_time_.begin()->second);
    auto& [id, entry] = *found;
    if (std::exchange(entry.is_dropped, true)) {
      erase(found);
      continue;
    }
    const Node node = std::get<Node>(id);
    revisions_[node].push_back({std::get<1>(id), entry.token, entry.version});
    by_time_.erase(by_time_.begin());
    entry.due = context_.now + memory_after_drop;
    by_time_.emplace(entry.due, id);
  }
  for (const auto& [node, revisions] : revisions_) {
    for (auto first = revisions.begin(); first != revisions.end();) {
      const auto last = first + std::min(revisions.end() - first, revisions_per_command);
      context_.send({.op = Op::revise, .arguments = std::make_shared<Arguments>(std::vector(first, last))},
                    NodeSet::of(node) & context_.able_to_lock());
      first = last;
    }
  }
  revisions_.clear();
}

}  // namespace redlock::core
