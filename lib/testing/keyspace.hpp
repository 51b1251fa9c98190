#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace redlock::testing {

/// A node's data: strings and sorted sets, which may expire. Times are in milliseconds.
class Keyspace {
 public:
  using Member = std::pair<std::int64_t, std::string>;  ///< A score and a name.

  /// Sets the clock that keys expire by. It may step back.
  void set_time(std::int64_t now) { now_ = now; }
  std::int64_t time() const { return now_; }

  /// Every key that begins with `start` and has not expired, in order.
  std::vector<std::string> keys(std::string_view start = {}) const;
  bool exists(std::string_view key) { return find(key) != nullptr; }
  bool del(std::string_view key);

  /// -1 for a key that never expires, and -2 for one that does not exist.
  std::int64_t pttl(std::string_view key);
  void pexpireat(std::string_view key, std::int64_t deadline);

  /// Null if the key is missing or holds a sorted set. The next command may invalidate the pointer.
  const std::string* get(std::string_view key);
  void set(std::string_view key, std::string_view value, std::optional<std::int64_t> ttl = std::nullopt);

  void zadd(std::string_view key, std::int64_t score, const std::string& name);
  bool zrem(std::string_view key, std::string_view name);
  std::optional<std::int64_t> zscore(std::string_view key, std::string_view name);

  /// By score, then by name. Empty if the key is missing or holds a string. The next command may invalidate the
  /// reference.
  const std::set<Member>& members(std::string_view key);

 private:
  struct Entry {
    std::string text{};
    std::set<Member> members{};  ///< Empty for a string.
    std::map<std::string, std::int64_t, std::less<>> scores{};
    std::optional<std::int64_t> deadline{};
  };

  Entry* find(std::string_view key);
  Entry& find_or_add(std::string_view key);
  bool expired(const Entry& entry) const { return entry.deadline && now_ > *entry.deadline; }

  std::map<std::string, Entry, std::less<>> entries_;
  std::int64_t now_ = 0;
};

}  // namespace redlock::testing
