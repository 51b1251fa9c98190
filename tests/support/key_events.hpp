#pragma once

#include <string>
#include <vector>

#include "support/redis_client.hpp"
#include "support/redis_server.hpp"

namespace redlock::support {

/// Tells which keys of a server have had an event, such as "set" or "expired". The server's counters cannot say that,
/// and they include the keys that clients write for their upkeep.
class KeyEvents {
 public:
  KeyEvents(const RedisServer& server, const std::string& event);

  /// The keys that have had the event since the last call, oldest first.
  std::vector<std::string> keys();

 private:
  const RedisServer& server_;
  std::string channel_;
  RedisClient feed_;
};

}  // namespace redlock::support
