#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/port.hpp"
#include "support/process.hpp"
#include "support/redis_client.hpp"
#include "support/temp_dir.hpp"

namespace redlock::support {

struct ServerSetup {
  std::vector<std::string> arguments{};    ///< Such as {"--maxmemory", "8mb"}. They override the defaults.
  std::vector<std::string> environment{};  ///< "NAME=value".
  std::string password{};                  ///< For the default user. `command` sends it.
};

/// A real server on loopback, with no persistence. redis.sh starts it.
class RedisServer {
 public:
  explicit RedisServer(ServerSetup setup = {});

  int port() const { return port_.number(); }
  std::string address() const { return port_.address(); }
  std::string socket_path() const { return dir_.path() + "/redis.sock"; }
  const TempDir& dir() const { return dir_; }

  /// Returns at once.
  void launch();

  /// Returns once it answers.
  void start();
  void kill() { process_.reset(); }

  /// It comes back empty, unless it was told to save.
  void restart();

  void freeze() { process().freeze(); }
  void thaw() { process().thaw(); }
  Process& process();

  /// Through its Unix socket, so that it works whatever its port speaks.
  RedisClient connect() const;
  RedisReply command(const std::vector<std::string>& words) const { return connect().command(words); }

  /// Gives it the stamp of a node that clients have long watched, so that it votes at once with the guard on.
  void stamp_long_ago(const std::string& key_prefix = "") const;

  /// How many keys belong to locks and their waiters. That leaves out brief hints, and the keys that all names share,
  /// but for the index.
  long long count_lock_keys() const;

 private:
  ServerSetup setup_;
  Port port_;
  TempDir dir_;
  std::optional<Process> process_;
};

}  // namespace redlock::support
