#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "testing/memory_node.hpp"
#include "testing/memory_records.hpp"

namespace redlock::testing {

/// One call of a lock script on a memory node. It follows `lib/redis/scripts` function by function, and the reasons are
/// given there. An empty ticket stands for Lua's nil.
class MemoryScript {
 public:
  static constexpr std::int64_t watch_life = 3000;

  MemoryScript(MemoryNode& node, const core::Batch& batch) : node_(node), data_(node.data_), batch_(batch) {}

  MemoryNode::Result run() &&;
  void add_watcher(const std::string& key, const std::string& ticket);

  static std::int64_t count_of(std::string_view ticket);
  static std::string life_of(std::string_view ticket);
  static std::string payload_of(std::string_view token);

 private:
  using Command = core::Command;
  using Reply = core::Reply;
  using Verdict = core::Verdict;
  using Records = std::vector<MemoryRecords::Stored>;

  struct Obstacle {
    std::optional<Reply> refusal{};
    char letter = '-';
    Records records{};
  };

  struct Permits {
    std::string vacancies;
    Records records;  ///< Those with no key come first.
    std::ptrdiff_t keyless = 0;
  };

  struct Released {
    const Command* command;
    std::string key;
    std::string place;  ///< The key, or its pool.
    bool held;
    bool has_place;  ///< Of the permits of a lease, only the first has.
  };

  // memory_locks.cpp
  Reply answer(const Command& command);
  Verdict set(const Command& command);
  bool holds(const std::string& key, std::string_view expected);
  void drop_expired(const std::string& set);
  void expire_with_last_reader(const std::string& key, const std::string& readers);
  bool add_reader(const std::string& key, const std::string& token, std::int64_t ttl);
  bool remove_reader(const std::string& key, const std::string& token);
  void keep_payload(const Command& command);
  Verdict keep_key(const std::string& key, const Command& command);
  Verdict renew(const std::string& key, const Command& command);
  Reply renew(const Command& command);
  Verdict verdict_on_swap(const std::string& key, const Command& command);
  void swap_key(const std::string& key, const Command& command);
  Reply swap_token(const Command& command);
  Reply release(const Command& command);
  void pass_on();

  // memory_queue.cpp
  static std::string queue_of(std::string_view key);
  bool notify(const std::string& ticket);
  void tell_watchers(const std::string& key);
  void enqueue(const std::string& queue, const std::string& ticket);
  bool dequeue(const std::string& queue, const std::string& ticket);
  std::int64_t cut_life(const std::string& ticket, std::int64_t longest);
  std::string ticket_at(const std::string& queue, std::ptrdiff_t rank);
  std::string blocker(const std::string& queue, const std::string& mine, bool reading, std::ptrdiff_t places);
  void wake(const std::string& queue, bool only_readers);
  void wake_if_open(const std::string& queue, const std::string& key);
  std::string blocker_of_open(const std::string& queue, const Command& command, std::ptrdiff_t places,
                              std::ptrdiff_t vacant);
  Reply behind(const std::string& ticket);

  // memory_claims.cpp
  core::NodeTime floor_of(const std::string& key);
  void trim_floors();
  void grant(const Command& command);
  Obstacle obstacle(const std::string& key, const Command& command);
  std::optional<Reply> refusal_of(const Command& command);
  Reply claim_keys(const Command& command);
  Permits survey_permits(const std::string& pool, int count);
  Reply claim_permits(const Command& command);

  MemoryNode& node_;
  Keyspace& data_;
  const core::Batch& batch_;
  const bool uses_records_ = batch_.uses_records();
  MemoryRecords records_{data_, batch_};
  MemoryNode::Result result_;
  std::vector<Released> released_;
  std::set<std::string> renewed_;
};

}  // namespace redlock::testing
