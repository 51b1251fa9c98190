#pragma once

// The replies that are more than a verdict.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/time.hpp"

namespace redlock::core {

/// The parts of INFO that decide whether a node may vote.
struct ServerInfo {
  std::string run_id{};
  std::int64_t uptime_seconds = 0;  ///< Negative after a backward step of the node's clock.
  bool replica = false;
  bool cluster = false;
  std::string eviction_policy{};  ///< Empty if the node never evicts.
  std::int64_t replicas = 0;
};

/// The result of a handshake or a health check.
struct Health {
  NodeTime time = 0;
  std::optional<ServerInfo> info{};  ///< Empty if the node refuses INFO.
};

/// One thing that a node has stored under a name.
struct Entry {
  enum class Type { writer, reader, permit, ticket, data };

  std::string name{};  ///< Empty in the answer to `inspect`, which is about one name.
  Type type{};
  int permit = 0;
  std::string text{};  ///< The token or the ticket. Data is never read.
  Millis time_left{};
};

struct Page {
  std::vector<Entry> entries{};
  std::uint64_t cursor = 0;  ///< Where a scan goes on. It is 0 after the last page.
};

/// How a node is set up, and what it lets this client's user do.
struct Settings {
  enum class Log { off, on, fsync_always, fsync_unknown };

  bool has_info = true;  ///< False if INFO is refused, which leaves the next three unknown.
  std::string role = "master";
  std::string eviction = "noeviction";
  Log append_only_log = Log::off;

  std::string denied_commands{};  ///< Those that locks need, as in " +DEL +ZMSCORE".
  std::string write_error{};      ///< Why it refuses writes, if it does.
  bool allows_notices = true;
  bool allows_inspection = true;
};

using Report = std::variant<Health, Page, Settings>;

}  // namespace redlock::core
