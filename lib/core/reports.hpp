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

/// A lasting key that says since when a node's memory has been whole. Times are in milliseconds since 1970.
struct Stamp {
  std::uint64_t id = 0;  ///< 0 if there is no stamp.
  bool wiped = false;    ///< The server has been flushed, swapped or promoted since it started, so uptime says nothing.
  WallTime dated_at = 0;  ///< When a client set the next two. It is 0 until then.
  std::int64_t born_on_node = 0;
  WallTime born_on_client = 0;
  Millis watched{};  ///< Its least age, by clocks that cannot step.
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
  Stamp stamp{};
  std::vector<StoredNote> notes{};

  // These say why the stamp and the notes are missing.
  std::string script_error{};
  bool script_is_denied = false;
  bool script_is_unloaded = false;

  bool lacks_info = false;  ///< It has no INFO command at all, so no right would help.
};

/// What a round of a lease tells the nodes to keep in its record.
struct Promise {
  std::uint64_t version = 0;  ///< It rises with each round.
  Millis span{};              ///< The most validity that the holder may count on, from the round's start.
  WallTime deadline = 0;      ///< When that ends. A stored record has 0 if its holder trusts no wall clock.
};

/// What a node knows of a lease, even after its clock has removed the key.
struct Record {
  std::string key{};  ///< As the node names it.
  std::string token{};
  Promise promise{};
  bool has_key = false;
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

using Report = std::variant<Health, Page, Settings, std::vector<Record>>;

}  // namespace redlock::core
