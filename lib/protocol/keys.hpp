#pragma once

// The name of every side key, channel and marker. docs/format.md says what each holds. Stored data and the clients of
// earlier releases depend on these, so none may change.
//
// cmake/EmbedScript.cmake reads this file, and puts each constant's text in place of its "@name@" in the Lua scripts.
// It needs each constant on a line of its own, with a plain literal.

#include <string>
#include <string_view>

namespace redlock::keys {

/// Follows the key prefix in every key and channel that is not a lock. Together they are the side prefix.
inline constexpr std::string_view side = "__redlock__:";

// Keys that all locks share. Each follows the side prefix.

/// The last fence of each recently fenced key.
inline constexpr std::string_view floors = "floors";
/// Lists every record by when it will have missed a renewal.
inline constexpr std::string_view index = "records";
/// Exists while any name has watchers.
inline constexpr std::string_view watched = "watched";
/// Stands for the node's memory, for the restart guard.
inline constexpr std::string_view stamp = "stamp";
/// The count of health checks, in all and at each client's last.
inline constexpr std::string_view checks = "checks";
/// The settings of the clients that have locked lately.
inline constexpr std::string_view notes = "notes";
/// The span of the shortest leases in use.
inline constexpr std::string_view pace = "pace";
/// Exists while the node rests from sweeps.
inline constexpr std::string_view resting = "resting";
/// Never written. Commands are tried on it to learn whether the ACL allows them.
inline constexpr std::string_view probe = "probe";

// Starts of keys. Each follows the side prefix.

/// Before a lock's key: its readers.
inline constexpr std::string_view readers = "readers:";
/// Before a semaphore's name and a colon: its pool. A permit's key is the pool and the permit's number.
inline constexpr std::string_view permit = "permit:";
/// Before a lock's or a permit's key: its record, or those of its readers.
inline constexpr std::string_view record = "record:";
/// Before a lock's key or a pool: the tickets of its waiters.
inline constexpr std::string_view queue = "queue:";
/// Before a lock's key or a pool: the tickets of its watchers.
inline constexpr std::string_view watchers = "watchers:";
/// Before a ticket for one name or permit: the key that exists while the ticket lives.
inline constexpr std::string_view ticket = "ticket:";
/// The same for a ticket for several names or permits.
inline constexpr std::string_view ticket_for_several = "ticket:*";
/// Before a token: that lease's payload.
inline constexpr std::string_view payload = "payload:";
/// Before a note: the hosts that left it.
inline constexpr std::string_view note = "note:";

// Channels. Each follows the side prefix.

/// Before a client's id: where that client hears of its tickets.
inline constexpr std::string_view wake_channel = "wake:";
/// Where every client hears that the pace has fallen.
inline constexpr std::string_view pace_channel = "wake:all";
/// Has no subscriber. It is tried to learn whether the ACL allows notices.
inline constexpr std::string_view probe_channel = "wake:probe";

// Markers, which are values and members.

/// The value of a lock's key while readers hold it.
inline constexpr std::string_view readers_marker = "__redlock__:readers";
/// Between the side prefix and "<token> <key>": a reader's entry in the index.
inline constexpr std::string_view reader_entry = "reader ";
/// The member of `checks` whose score is the count of all health checks.
inline constexpr std::string_view all_checks = "*";
/// The message on `pace_channel`.
inline constexpr std::string_view pace_notice = "pace";

/// A side key or a channel in full, for a client that has no key prefix.
inline std::string side_key(std::string_view start, std::string_view rest = {}) {
  return std::string(side).append(start).append(rest);
}

}  // namespace redlock::keys
