#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "redlock/client.hpp"
#include "support/redis_server.hpp"

namespace redlock::support {

/// A group of independent servers.
class Nodes {
 public:
  explicit Nodes(std::size_t count = 5, const ServerSetup& setup = {});

  RedisServer& operator[](std::size_t node) { return servers_.at(node); }
  std::size_t size() const { return servers_.size(); }
  auto begin() { return servers_.begin(); }
  auto end() { return servers_.end(); }

  std::vector<std::string> addresses() const;

  /// As REDLOCK_NODES takes them.
  std::string address_list() const;

  /// The restart guard is off, and `node_timeout` is so long that a test which waits it out fails.
  Options options() const;

  /// A client with those options, once it is ready.
  Client open() const;

  /// How many of the servers have the key. All must be running.
  std::size_t count_key(const std::string& key) const;

 private:
  std::deque<RedisServer> servers_;
};

/// Opens a client and waits until it is ready, or throws.
Client open_ready(const Options& options);

}  // namespace redlock::support
