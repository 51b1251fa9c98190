#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/redis_server.hpp"
#include "testing/memory_node.hpp"

namespace redlock::sim {

/// A real server and a memory node that get the same commands. The server's clock stands still between calls to
/// `pass`, so that even expiry times can be compared exactly. Every difference throws `std::runtime_error`.
class Twins {
 public:
  static constexpr const char* side_prefix = "__redlock__:";

  Twins();

  core::NodeTime now() const { return now_; }
  void pass(core::Millis span);

  /// Compares the replies and the notices.
  testing::MemoryNode::Result execute(const core::Batch& batch);
  void compare_data();

  /// Compares all that `inspect`, `scan` or `watch` reports, and returns it.
  std::string compare_entries(core::Op op, const core::Bid& bid, const core::Rules& rules);

  void subscribe(const std::string& channel, bool wanted);
  void allow_publish(bool allowed);
  void set(const std::string& key, const std::string& value, std::optional<std::int64_t> ttl);
  void set_other_type(const std::string& key, std::int64_t ttl);
  void zadd(const std::string& key, std::int64_t score, const std::string& member);
  void del(const std::string& key);
  void flush();
  void swap_other_databases();

  testing::Keyspace& data() { return memory_.data(now_); }

 private:
  std::string write_clock() const;
  std::vector<core::Reply> execute_on_server(const core::Batch& batch);
  std::vector<testing::MemoryNode::Notice> take_notices();

  /// On a millisecond, since newer servers add up to 999 microseconds from the processor's counter to their reading.
  core::NodeTime now_ = 1'800'000'000'000'000;
  support::TempDir dir_;
  support::RedisServer server_;
  support::RedisClient admin_;
  support::RedisClient subscriber_;
  testing::MemoryNode memory_;
};

}  // namespace redlock::sim
