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
    std::string channel;  ///< A client's own, or the one that all share.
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

  core::RiskyCalls risky_calls{};

  /// Gives it the stamp of a node that clients have long used.
  void stamp_long_ago(core::NodeTime now);

  Result execute(const core::Batch& batch, core::NodeTime now);

  /// Gives a client its own channel, and the one that all share.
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
  friend class MemoryScript;

  core::Reply answer(const core::Batch& batch, core::NodeTime now);
  core::Health check_health(const core::Batch& batch, core::NodeTime now);
  core::Stamp keep_stamp(const core::Check& check);
  core::Memory read_memory(const core::Rules& rules);
  Result sweep(const core::Batch& batch);
  core::Reply shorten(const core::Batch& batch);
  core::Page holders(const core::Batch& batch, std::size_t reader_limit, int permits);
  core::Page watch(const core::Batch& batch);
  core::Page inspect(const core::Batch& batch);
  core::Page scan(const core::Batch& batch);
  std::string payload_of(const std::string& token);
  void report_key(const std::string& key, core::Entry entry, std::size_t reader_limit, core::Page& page);
  void report_lone_records(const core::Batch& batch, const std::string& key, core::Entry entry,
                           std::size_t reader_limit, core::Page& page);

  Keyspace data_;
  std::set<std::string, std::less<>> channels_;
  bool may_publish_ = true;
};

}  // namespace redlock::testing
