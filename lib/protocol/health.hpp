#pragma once

// What a health check learns about a node.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "protocol/trouble.hpp"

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

/// How often a server has run each command that can take its locks away, by INFO's counters. An operator can reset
/// these, so a change may start a guard, but no change does not prove that none is needed.
struct RiskyCalls {
  std::int64_t flushes = 0;
  std::int64_t swaps = 0;
  std::int64_t role_changes = 0;  ///< REPLICAOF and SLAVEOF.
};

/// A key that never expires, and that shows whether a node has kept its data. A flush or an empty restart removes it.
/// If it comes back from a file, a replica or SWAPDB, its `history` no longer matches the server's.
struct Stamp {
  std::uint64_t id = 0;   ///< Random, or 0 if there is no stamp.
  std::string history{};  ///< The server's `run_id` and its count of swaps and role changes, when the stamp was made.
  Millis watched{};       ///< Its least age, by clients' monotonic clocks.
};

/// How many health checks a node has counted. Neither number ever falls, unless the node goes back to a snapshot.
struct CheckCount {
  std::int64_t now = 0;

  /// What `now` was after this client's latest check. After a rollback other clients' checks soon raise `now` again,
  /// but they cannot raise this.
  std::int64_t own = 0;

  bool is_behind(const CheckCount& seen) const { return now < seen.now || own < seen.own; }
};

/// The stamp's id and the count of checks, as read just after a batch of votes. If the stamp is the one that the last
/// health check found, and the count has not fallen, the node had lost no data when it voted.
struct Memory {
  std::uint64_t stamp = 0;
  CheckCount checks{};
};

/// What the restart guard reads in a health check.
struct GuardReading {
  Stamp stamp{};
  CheckCount checks_before{};
  CheckCount checks_after{};
  NodeTime highest_floor = 0;  ///< Of the node's fence floors, for any name.
};

/// The settings of some clients, in the form that `SettingsNotes` writes.
struct StoredNote {
  std::string text{};
  Millis time_left{};
  std::vector<std::string> hosts{};
};

struct Health {
  NodeTime time = 0;
  std::optional<ServerInfo> info{};  ///< Empty if the node refuses INFO.
  bool lacks_info = false;           ///< It has no INFO command at all, so no right in its ACL would help.
  RiskyCalls risky_calls{};
  std::optional<GuardReading> guard{};  ///< Empty if the client's guard is off, or if the script failed.
  std::vector<StoredNote> notes{};
  std::optional<Failure> script_failure{};

  bool script_failed_as(Failure::Kind kind) const { return script_failure && script_failure->kind == kind; }
};

}  // namespace redlock::core
