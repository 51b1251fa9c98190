#include "testing/keyspace.hpp"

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

bool Keyspace::del(std::string_view key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) {
    return false;
  }
  const bool existed = !expired(found->second);
  entries_.erase(found);
  return existed;
}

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
  Entry entry{.text = std::string(value)};
  if (ttl) {
    entry.deadline = now_ + *ttl;
  }
  find_or_add(key) = std::move(entry);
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
  Entry* entry = find(key);
  if (entry == nullptr) {
    return false;
  }
  const auto found = entry->scores.find(name);
  if (found == entry->scores.end()) {
    return false;
  }
  entry->members.erase({found->second, found->first});
  entry->scores.erase(found);
  if (entry->members.empty()) {
    del(key);
  }
  return true;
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
  static const std::set<Member> none;
  const Entry* entry = find(key);
  return entry == nullptr ? none : entry->members;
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
