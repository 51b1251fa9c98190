#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "redis/resp.hpp"
#include "sim/server.hpp"
#include "support/redis_server.hpp"

struct redisContext;

namespace redlock::sim {

/// A real server and a memory node that get the same bytes. The server's clock stands still between calls to `pass`,
/// so that even expiry times can be compared exactly. Every difference throws `std::runtime_error`.
class NodePair {
 public:
  using Words = std::vector<std::string>;

  NodePair();

  core::NodeTime now() const { return now_; }
  void pass(core::Millis span);

  /// Compares the replies and the published messages, and returns the server's replies.
  std::vector<redis::Value> send(std::string_view commands);
  redis::Value command(const Words& words);

  /// Follows a cursor to its end on each, and compares all that they list. `page_at` gives the command for a cursor,
  /// whose reply must start with the next cursor. Redis chooses its own pages and order, so those may differ.
  Words list(const std::function<Words(const std::string& cursor)>& page_at);

  /// Compares every key, with its value and its expiry.
  void compare_data();

  void subscribe(const std::string& channel, bool wanted);
  std::size_t messages_heard() const { return messages_heard_; }

  void flush();
  void swap_other_databases();

  testing::Keyspace& data() { return memory_.data(now_); }

 private:
  std::string write_clock() const;
  std::vector<redis::Value> send_to_server(std::string_view commands, std::size_t count);

  /// On a millisecond, since newer servers add up to 999 microseconds from the processor's counter to their reading.
  core::NodeTime now_ = 1'800'000'000'000'000;
  support::TempDir dir_;
  support::RedisServer server_;
  support::RedisClient admin_;
  support::RedisClient subscriber_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> connection_;
  testing::MemoryNode memory_{shared_interpreter()};
  std::size_t messages_heard_ = 0;
};

}  // namespace redlock::sim
