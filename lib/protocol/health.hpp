#pragma once

// The replies that are more than a verdict.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.hpp"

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

/// How often a server has run each command that can take its locks away, by INFO's counters. These can be reset, so
/// they may start a guard, and never prove that none is needed.
struct RiskyCalls {
  std::int64_t flushes = 0;
  std::int64_t swaps = 0;
  std::int64_t role_changes = 0;  ///< REPLICAOF and SLAVEOF.
};

/// A lasting key that stands for a node's memory. Whatever takes the locks away takes it too, or leaves one with
/// another history.
struct Stamp {
  std::uint64_t id = 0;   ///< 0 if there is no stamp.
  std::string history{};  ///< The server's `run_id` and its count of swaps and role changes, when the stamp was made.
  Millis watched{};       ///< Its least age, by clients' monotonic clocks.
};

/// How many health checks a node has counted. Neither number ever falls, unless the node goes back to a snapshot.
struct CheckCount {
  std::int64_t now = 0;

  /// What `now` was after this client's latest check. Other clients' checks cannot raise it, so they hide no rollback.
  std::int64_t own = 0;

  bool is_behind(const CheckCount& seen) const { return now < seen.now || own < seen.own; }

  friend bool operator==(const CheckCount&, const CheckCount&) = default;
};

/// What a node shows of its memory just after a vote.
struct Memory {
  std::uint64_t stamp = 0;  ///< The stamp's id, or 0.
  CheckCount checks{};

  friend bool operator==(const Memory&, const Memory&) = default;
};

/// The settings of some clients, as `Notes` writes them.
struct StoredNote {
  std::string text{};
  Millis time_left{};
  std::vector<std::string> hosts{};
};

/// The result of a handshake or a health check.
struct Health {
  NodeTime time = 0;
  std::optional<ServerInfo> info{};  ///< Empty if the node refuses INFO.
  RiskyCalls risky_calls{};
  Stamp stamp{};
  CheckCount checks_before{};
  CheckCount checks_after{};
  NodeTime highest_floor = 0;
  std::vector<StoredNote> notes{};

  // These say why all from the stamp on is missing.
  bool has_script_reply = false;
  std::string script_error{};
  bool script_is_denied = false;
  bool script_is_unloaded = false;

  bool lacks_info = false;  ///< It has no INFO command at all, so no right would help.
};

/// What a round of a lease tells the nodes to keep in its record.
struct Promise {
  std::uint64_t version = 0;  ///< It rises with each round.
  Millis span{};              ///< The most validity that the holder may count on, from the round's start.
  WallTime due = 0;           ///< For the index: when the lease will have missed a renewal. It is only a hint.
};

/// What a node knows of a lease, even after its clock has removed the key.
struct Record {
  std::string key{};  ///< As the node names it.
  std::string token{};
  std::uint64_t version = 0;
  Millis span{};
  Millis watched{};  ///< The least age of this version, by clients' monotonic clocks.
  bool is_reader = false;
  bool has_key = false;
};

/// The result of a sweep.
struct Swept {
  std::vector<Record> overdue{};    ///< Those that have missed a renewal.
  std::vector<Record> asked_for{};  ///< Those of the names that the sweep had.
  bool has_more = false;            ///< Whether the next page should follow soon.
  Millis shortest_span{};           ///< Of the short leases that are in use, or 0.
};

/// One thing that a node has stored under a name.
struct Entry {
  enum class Type { writer, reader, permit, ticket, data };

  std::string name{};  ///< Empty in the answer to `inspect`, which is about one name.
  Type type{};
  int permit = 0;
  std::string text{};  ///< The token or the ticket. Data is never read.
  Millis time_left{};
  bool record_only = false;
  std::string payload{};
};

struct Page {
  std::vector<Entry> entries{};
  std::uint64_t cursor = 0;  ///< Where a scan goes on. It is 0 after the last page.
};

/// How a node is set up, and what it lets this client's user do.
struct Settings {
  enum class Log { off, on, fsync_unless_rewriting, fsync_always, fsync_unknown };

  bool has_info = true;  ///< False if INFO is refused, which leaves the next three unknown.
  std::string role = "master";
  std::string eviction = "noeviction";
  Log append_only_log = Log::off;

  std::string denied_commands{};  ///< Those that locks need, as in " +DEL +ZMSCORE".
  std::string refusal{};          ///< Why else it refuses one of them, if it does.
  bool allows_any_name = true;
  bool allows_notices = true;
  bool notices_are_certain = true;  ///< False if the right to SUBSCRIBE could not be asked about.
  bool allows_inspection = true;

  NodeTime highest_floor = 0;
  std::string key_of_highest_floor{};
};

using Report = std::variant<Health, Page, Settings, Swept, std::vector<Record>>;

}  // namespace redlock::core
