#pragma once

// What the integration tests share: ways to set a scene, and to see what came of it.

#include <chrono>
#include <deque>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"
#include "support/outcome.hpp"
#include "support/programs.hpp"
#include "support/proxy.hpp"
#include "support/wall_clock.hpp"

namespace redlock::support {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// For a test that waits `node_timeout` out. A healthy node answers within it on a loaded machine too.
inline constexpr std::chrono::milliseconds short_timeout = 1s;

/// The options of `Nodes`, for other addresses.
Options options_for(std::vector<std::string> addresses, std::chrono::milliseconds node_timeout = 1h);

/// Opens a client without waiting for any node, or throws.
Client open_now(const Options& options);

/// Acquires, and waits until every node has the key, which a grant does not. Throws if either fails.
Lease hold_everywhere(const Client& client, const Nodes& nodes, const std::string& name,
                      const LockOptions& options = {});

std::future<Result<Lease>> start_acquire(const Client& client, std::string_view name, const LockOptions& options = {});

/// Locks and releases the names `prefix` + 0 to `count - 1`, many at a time. Returns how many were granted.
int lock_many(const Client& client, const std::string& prefix, int count, const LockOptions& options = {});

::testing::AssertionResult contains(std::string_view text, std::string_view words);

/// Waits until the client sees the node in that state, for a reason that contains `words`.
::testing::AssertionResult becomes(const Client& client, std::size_t node, NodeState state,
                                   std::string_view words = {});

/// Waits until exactly `count` of the nodes have the key. It gives up well before the default TTL ends.
::testing::AssertionResult ends_up_on(const Nodes& nodes, const std::string& key, std::size_t count);

/// Waits until no node has a key of any lock. It gives up well before the default TTL ends.
bool end_up_empty(Nodes& nodes);

/// Waits until `lost()` fires.
bool is_told_of_loss(const Lease& lease);

/// How many nodes gave an answer that contains `words`.
std::size_t count_answers(const Error& error, std::string_view words);

/// The number that follows `label` in the server's INFO, or zero.
long long info_number(const RedisServer& server, const std::string& label);

/// How often the server has run a command, named in lower case. Calls from scripts count.
long long calls_of(const RedisServer& server, const std::string& command);

/// The commands that clients send to a server, as MONITOR quotes them, without health checks and sweeps.
class Monitor {
 public:
  explicit Monitor(const RedisServer& server);

  /// Those since the last call.
  std::vector<std::string> commands();

 private:
  const RedisServer& server_;
  RedisClient feed_;
};

/// A proxy in front of each node.
class Links {
 public:
  explicit Links(Nodes& nodes);

  Proxy& operator[](std::size_t node) { return proxies_.at(node); }
  auto begin() { return proxies_.begin(); }
  auto end() { return proxies_.end(); }
  std::vector<std::string> addresses() const;

 private:
  std::deque<Proxy> proxies_;
};

/// Runs lock_user.cpp with a client like that of `options`.
class LockUser : public Watched {
 public:
  LockUser(const std::vector<std::string>& arguments, const Options& options,
           std::vector<std::string> environment = {});

  /// Waits for its end, and returns all that it printed.
  std::string last_words();
};

}  // namespace redlock::support
