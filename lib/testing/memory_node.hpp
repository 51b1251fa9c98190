#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/messages.hpp"
#include "testing/keyspace.hpp"

namespace redlock::testing {

/// A Redis node in memory, for clients with no key prefix. It answers as the commands and scripts of `lib/redis` do,
/// which a differential test checks. A copy is a snapshot. It is not thread-safe.
class MemoryNode {
 public:
  struct Notice {
    std::string channel;
    std::string ticket;

    friend bool operator==(const Notice&, const Notice&) = default;
  };

  struct Result {
    std::vector<core::Reply> replies{};  ///< One per command.
    std::vector<Notice> notices{};       ///< What was published to channels that have a subscriber.
  };

  std::string run_id{};
  core::NodeTime started = 0;
  bool has_scripts = false;

  Result execute(const core::Batch& batch, core::NodeTime now);

  void subscribe(const std::string& channel) { channels_.insert(channel); }
  void unsubscribe(const std::string& channel) { channels_.erase(channel); }

  /// False stands for an ACL that denies PUBLISH.
  void allow_publish(bool allowed) { may_publish_ = allowed; }

  /// The node's data at `now`, to read or to change.
  Keyspace& data(core::NodeTime now) {
    data_.set_time(now / 1000);
    return data_;
  }

 private:
  class Script;

  static constexpr std::string_view marker = "__redlock__:readers";

  static std::string side_key(std::string_view kind, std::string_view name = {});
  static std::string pool_of(const core::Bid& bid);
  static core::Names keys_of(const core::Bid& bid);

  Result run_locks(const core::Batch& batch);
  core::Reply answer(const core::Command& command, core::NodeTime now);
  core::Page inspect(const core::Bid& bid);
  core::Page scan(const std::string& start, std::uint64_t cursor);
  void report_key(const std::string& key, core::Entry entry, std::size_t reader_limit, core::Page& page);

  Keyspace data_;
  std::set<std::string, std::less<>> channels_;
  bool may_publish_ = true;
};

}  // namespace redlock::testing
