#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/messages.hpp"
#include "testing/keyspace.hpp"

namespace redlock::testing {

/// A Redis node in memory: it answers as SET and the Lua scripts do, which a differential test checks.
/// A copy is a snapshot. Not thread-safe.
class MemoryNode {
 public:
  struct Notice {
    std::string channel;
    std::string ticket;

    friend bool operator==(const Notice&, const Notice&) = default;
  };

  struct Result {
    std::vector<protocol::Reply> replies{};  ///< One per command.
    std::vector<Notice> notices{};           ///< What was published to channels that have a subscriber.
  };

  /// `side_prefix` is the clients' key prefix followed by "__redlock__:".
  explicit MemoryNode(std::string side_prefix = "__redlock__:") : side_prefix_(std::move(side_prefix)) {}

  Result execute(const protocol::Batch& batch, protocol::NodeTime now);

  void subscribe(const std::string& channel) { channels_.insert(channel); }
  void unsubscribe(const std::string& channel) { channels_.erase(channel); }

  /// False stands for an ACL that denies PUBLISH.
  void allow_publish(bool allowed) { may_publish_ = allowed; }

  /// The node's data at `now`, to read or to change.
  Keyspace& data(protocol::NodeTime now) {
    data_.set_time(now / 1000);
    return data_;
  }

 private:
  class Script;

  std::string side_prefix_;
  Keyspace data_;
  std::set<std::string, std::less<>> channels_;
  bool may_publish_ = true;
};

}  // namespace redlock::testing
