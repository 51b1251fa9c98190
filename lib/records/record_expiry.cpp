#include "records/record_expiry.hpp"

#include <algorithm>
#include <array>

#include "base/rare_branch.hpp"

namespace redlock::core {
namespace {

constexpr std::ptrdiff_t revisions_per_command = 100;

// Watched time is stored on the node once this much has built up, or a tenth of the span if that is less. So a process
// that is killed loses little of it.
constexpr Millis longest_unstored{1000};

// A dropped record is remembered for this long. A reply that was on its way, or a node that missed the drop, can still
// report it, and its watch must not start afresh then.
constexpr Millis memory_after_drop{1000};

}  // namespace

std::size_t RecordExpiry::bytes_of(const Entries::value_type& entry) {
  const auto& [node, key, reader] = entry.first;
  return 350 + (2 * (key.size() + reader.size())) + entry.second.token.size();
}

bool RecordExpiry::has_room_for(Cause cause) const {
  constexpr std::array<std::size_t, 3> quarters_for{1, 3, 4};
  return bytes_ < max_bytes / 4 * quarters_for.at(static_cast<std::size_t>(cause));
}

void RecordExpiry::erase(Entries::iterator entry) {
  bytes_ -= bytes_of(*entry);
  by_time_.erase({entry->second.due, entry->first});
  entries_.erase(entry);
}

Millis RecordExpiry::add(Node node, const Record& record, Cause cause) {
  const Instant now = nodes_.now();
  Id id{node, record.key, record.is_reader ? record.token : ""};
  Watched entry{.token = record.token,
                .version = record.version,
                .since = now - record.watched,
                .due = never,
                .seems_dead = cause != Cause::in_the_way};
  const auto known = entries_.find(id);
  const bool is_known = known != entries_.end();
  if (is_known) {
    if (const Watched& old = known->second; old.token == entry.token && old.version == entry.version) {
      entry.since = std::min(entry.since, old.since);
      entry.seems_dead = entry.seems_dead || old.seems_dead;
    }
    erase(known);
  }
  entry.due = entry.since + nodes_.config().time_to_watch(record.span);
  const Millis left = std::chrono::ceil<Millis>(std::max(entry.due, now) - now);

  // An overdue record is always taken. The room was checked before the sweep was sent, and the node may have hidden the
  // record from other clients' sweeps, counting on this one to watch it.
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

void RecordExpiry::add_obstacles(Node node, const Bid& bid, ClaimVote& vote) {
  for (const Record& record : vote.records) {
    const Millis its = add(node, record, record.has_key ? Cause::in_the_way : Cause::keyless);
    const Millis others = vote.records_end_in.value_or(its);
    // A claim of permits can go on when any of them falls free, and any other only when all its obstacles have gone.
    vote.records_end_in = bid.kind == Kind::permit ? std::min(others, its) : std::max(others, its);
  }
}

// The time is measured now, and the node stores it only if the version is still the same. So it is never too long,
// however late the command arrives.
void RecordExpiry::store_watched_time(const Entries::value_type& entry) {
  const auto& [node, key, reader] = entry.first;
  const Watched& watched = entry.second;
  revisions_[node].push_back(
      {key, watched.token, watched.version, std::chrono::floor<Millis>(nodes_.now() - watched.since)});
}

void RecordExpiry::store_watched_time() {
  for (const auto& entry : entries_) {
    if (REDLOCK_RARE(entry.second.seems_dead && !entry.second.is_dropped)) {
      store_watched_time(entry);
    }
  }
  entries_.clear();
  by_time_.clear();
  bytes_ = 0;
  act();
}

Instant RecordExpiry::next_due() const {
  // Every turn calls `act` after its replies, so no revision is left waiting for a timer.
  REDLOCK_ASSERT(revisions_.empty());
  return by_time_.empty() ? never : by_time_.begin()->first;
}

void RecordExpiry::act() {
  while (!by_time_.empty() && by_time_.begin()->first <= nodes_.now()) {
    const auto found = entries_.find(by_time_.begin()->second);
    auto& [id, entry] = *found;
    if (std::exchange(entry.is_dropped, true)) {
      erase(found);
      continue;
    }
    const Node node = std::get<Node>(id);
    revisions_[node].push_back({std::get<1>(id), entry.token, entry.version});
    by_time_.erase(by_time_.begin());
    entry.due = nodes_.now() + memory_after_drop;
    by_time_.emplace(entry.due, id);
  }
  for (const auto& [node, revisions] : revisions_) {
    for (auto first = revisions.begin(); first != revisions.end();) {
      const auto last = first + std::min(revisions.end() - first, revisions_per_command);
      nodes_.send(command::Revise{{first, last}}, NodeSet::of(node) & nodes_.able_to_lock());
      first = last;
    }
  }
  revisions_.clear();
}

}  // namespace redlock::core
