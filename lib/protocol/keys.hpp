#pragma once

// The name of every side key, channel and marker. docs/format.md says what each holds. Stored data and the clients of
// earlier releases depend on these, so none may change.
//
// cmake/EmbedScript.cmake reads this file, and puts each constant's text in place of its "@name@" in the Lua scripts.
// It needs each constant on a line of its own, with a plain literal.

#include <string>
#include <string_view>

namespace redlock::keys {

using Name = std::string_view;

/// Follows the key prefix in every key and channel that is not a lock. Together they are the *side prefix*.
inline constexpr Name side = "__redlock__:";

// Keys that all locks share. Each follows the side prefix.
inline constexpr Name floors = "floors";    ///< The last fence of each recently fenced key.
inline constexpr Name index = "records";    ///< Lists records by when they will have missed a renewal.
inline constexpr Name batches = "batches";  ///< Lists the batches that stand in the index for their new records.
inline constexpr Name watched = "watched";  ///< Exists while any name has watchers.
inline constexpr Name stamp = "stamp";      ///< Shows the restart guard whether the node has kept its data.
inline constexpr Name checks = "checks";    ///< The count of health checks, in all and at each client's last.
inline constexpr Name notes = "notes";      ///< The settings of the clients that have locked lately.
inline constexpr Name pace = "pace";        ///< The span of the shortest leases in use.
inline constexpr Name resting = "resting";  ///< Exists while the node rests from sweeps.
inline constexpr Name seats = "seats";      ///< The clients that sweep at the pace.
inline constexpr Name probe = "probe";      ///< Never written. Commands are tried on it, to learn what the ACL allows.

// Starts of keys. Each follows the side prefix.
inline constexpr Name readers = "readers:";             ///< Before a lock's key: its readers.
inline constexpr Name permit = "permit:";               ///< Before "<name>:" for a pool, or "<name>:<number>".
inline constexpr Name record = "record:";               ///< Before a lock's or a permit's key: its records.
inline constexpr Name batch = "batch:";                 ///< Before a batch's id: the keys of its locks.
inline constexpr Name queue = "queue:";                 ///< Before a lock's key or a pool: its waiters' tickets.
inline constexpr Name watchers = "watchers:";           ///< Before a lock's key or a pool: its watchers' tickets.
inline constexpr Name ticket = "ticket:";               ///< Before a ticket: a key that exists while the ticket lives.
inline constexpr Name ticket_for_several = "ticket:*";  ///< The same, if the ticket wants several names or permits.
inline constexpr Name standing = "standing:";           ///< Before a ticket: its claim, while a release may grant it.
inline constexpr Name audience = "audience:";           ///< Before a lock's key: its watchers, notified or not.
inline constexpr Name vacancies = "vacancies:";         ///< Before a pool: which of its permits were just vacant.
inline constexpr Name contended = "contended:";         ///< Before a period's number: the names that were waited for.
inline constexpr Name payload = "payload:";             ///< Before a token: that lease's payload.
inline constexpr Name note = "note:";                   ///< Before a note: the hosts that left it.

// Ends of lock names. Each follows the name of a set of partitions. Each of its workers is a reader of both locks, with
// its count of partitions as the payload.
inline constexpr Name partition_workers = ":partition-workers";  ///< Its readers want a share.
inline constexpr Name partition_count = ":partition-count";      ///< Its readers may have partitions.

// Channels. Each follows the side prefix.
inline constexpr Name wake_channel = "wake:";        ///< Before a client's id: where that client gets its notices.
inline constexpr Name pace_channel = "wake:all";     ///< Where every client hears that the pace has fallen.
inline constexpr Name probe_channel = "wake:probe";  ///< It is tried, to learn whether the ACL allows notices.

// Markers, which are values and members.
inline constexpr Name readers_marker = "__redlock__:readers";  ///< The value of a lock's key while readers hold it.
inline constexpr Name reader_entry = "reader ";                ///< After the side prefix: a reader's index entry.
inline constexpr Name all_checks = "*";                        ///< The member of `checks` that counts all checks.
inline constexpr Name pace_notice = "pace";                    ///< The message on `pace_channel`.

/// A side key or a channel in full, for a client that has no key prefix.
inline std::string side_key(std::string_view start, std::string_view rest = {}) {
  return std::string(side).append(start).append(rest);
}

}  // namespace redlock::keys
