#include "testing/keyspace.hpp"

#include "base/mostly_empty.hpp"

namespace redlock::testing {

std::vector<std::string> Keyspace::keys(std::string_view start) const {
  std::vector<std::string> names;
  for (auto entry = entries_.lower_bound(start); entry != entries_.end() && entry->first.starts_with(start); ++entry) {
    if (!expired(entry->second)) {
      names.push_back(entry->first);
    }
  }
  return names;
}

bool Keyspace::del(std::string_view key) { return exists(key) && entries_.erase(std::string(key)) > 0; }

std::int64_t Keyspace::pttl(std::string_view key) {
  const Entry* entry = find(key);
  if (entry == nullptr) {
    return -2;
  }
  return entry->deadline ? *entry->deadline - now_ : -1;
}

void Keyspace::pexpireat(std::string_view key, std::int64_t deadline) {
  if (deadline <= now_) {
    del(key);
  } else if (Entry* entry = find(key)) {
    entry->deadline = deadline;
  }
}

const std::string* Keyspace::get(std::string_view key) {
  const Entry* entry = find(key);
  return entry != nullptr && entry->members.empty() ? &entry->text : nullptr;
}

void Keyspace::set(std::string_view key, std::string_view value, std::optional<std::int64_t> ttl) {
  find_or_add(key) = {.text = std::string(value), .deadline = ttl ? std::optional(now_ + *ttl) : std::nullopt};
}

void Keyspace::zadd(std::string_view key, std::int64_t score, const std::string& name) {
  Entry& entry = find_or_add(key);
  const auto [known, added] = entry.scores.try_emplace(name, score);
  if (added || known->second != score) {
    entry.members.erase({std::exchange(known->second, score), name});
    entry.members.emplace(score, name);
  }
}

bool Keyspace::zrem(std::string_view key, std::string_view name) {
  const std::optional<std::int64_t> score = zscore(key, name);
  if (score && members(key).size() == 1) {
    del(key);
  } else if (score) {
    const Member member(*score, name);
    Entry& entry = find_or_add(key);
    entry.members.erase(member);
    entry.scores.erase(member.second);
  }
  return score.has_value();
}

std::optional<std::int64_t> Keyspace::zscore(std::string_view key, std::string_view name) {
  if (const Entry* entry = find(key)) {
    if (const auto found = entry->scores.find(name); found != entry->scores.end()) {
      return found->second;
    }
  }
  return std::nullopt;
}

const std::set<Keyspace::Member>& Keyspace::members(std::string_view key) {
  const Entry* entry = find(key);
  return entry == nullptr ? core::nothing<std::set<Member>>() : entry->members;
}

Keyspace::Entry* Keyspace::find(std::string_view key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) {
    return nullptr;
  }
  if (expired(found->second)) {
    entries_.erase(found);
    return nullptr;
  }
  return &found->second;
}

Keyspace::Entry& Keyspace::find_or_add(std::string_view key) {
  Entry* entry = find(key);
  return entry != nullptr ? *entry : entries_[std::string(key)];
}

}  // namespace redlock::testing
