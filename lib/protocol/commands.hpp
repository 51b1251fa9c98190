#pragma once

// What the core says to a node, and what it hears back. `lib/redis` and `lib/testing` each give these meaning.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "protocol/health.hpp"
#include "protocol/node_set.hpp"
#include "protocol/request.hpp"
#include "protocol/trouble.hpp"
#include "redlock/expiry.hpp"

namespace redlock::core {

/// What one attempt asks for. If it is granted, the lease renews and releases the same bid.
struct Bid {
  Kind kind = Kind::exclusive;
  Names names{};  ///< All or none are taken. A semaphore has one name.
  std::string token{};
  MostlyEmpty<std::string> ticket{};       ///< The caller's place in the queue. Empty if it does not wait.
  MostlyEmpty<std::vector<int>> places{};  ///< For a semaphore: which of its permits, from 0 to `permits - 1`.
  int permits = 0;
  bool may_have_records = true;
  MostlyEmpty<std::string> payload{};

  std::size_t key_count() const { return kind == Kind::permit ? places->size() : names.size(); }
};

enum class Op {
  // Locks. Only these share a batch.
  set,      ///< SET NX PX, and SET NX for its record.
  claim,    ///< Take the keys if their records, the queue and the fence floors allow it. Otherwise queue the ticket.
  renew,    ///< Extend the keys that hold the token, and set those that are vacant.
  swap,     ///< Takes a `Swap`, and gives that token's keys to the bid.
  release,  ///< Delete the keys and records that hold the token, and wake whoever is next.

  // Upkeep.
  load_scripts,
  check_health,  ///< Takes a `Check`, and reports `Health`.
  sweep,         ///< Takes a `Sweep`, and reports `Swept`.
  revise,        ///< Takes `Revision`s.
  read_expiry,   ///< Gives `data` if the bid's key never expires, or else `no`.

  // Operators' calls.
  watch,       ///< Reports a `Page` of the holders of the bid's name, with its permits if the bid is of that kind.
               ///< The bid's ticket, if any, gets a notice at the next change.
  inspect,     ///< Reports a `Page` with all that is stored under the bid's name.
  scan,        ///< Reports a `Page` of the locks whose names start with the bid's name.
  shorten,     ///< Make the keys that hold the token expire within the TTL. Drop their records.
  read_clock,  ///< Gives the node's time as its number.
  probe,       ///< Reports `Settings`.
};

constexpr bool is_lock_op(Op op) { return op <= Op::release; }

constexpr bool is_vote(Op op) { return op <= Op::swap; }

/// What a health check tells a node.
struct Check {
  /// If its id is not 0, this takes the place of the stamp `void_stamp`. That is 0 for a node that has none.
  Stamp new_stamp{};
  std::uint64_t void_stamp = 0;

  // The rest of these count only if the node still has the stamp `known_stamp`.
  std::uint64_t known_stamp = 0;
  CheckCount known_checks{};
  Millis watched{};
  NodeTime floor = 0;  ///< The least that every fence floor must be.

  std::string note{};  ///< Empty if the client leaves none.
  std::string host{};
  Millis note_life{};
};

/// Whose keys a swap takes.
struct Swap {
  std::string token{};
  Kind kind{};
  bool may_restore = false;  ///< Whether it takes a vacant key too, as a renewal does.
};

/// What a sweep tells a node, and asks of it.
struct Sweep {
  Millis longest_span{};   ///< With drift. No hint in the index should be further off than this.
  Millis shortest_span{};  ///< That of this client's leases if it is short, or else 0.
  Millis span_life{};      ///< For how long the node keeps that.
  std::vector<std::string> names{};
};

/// What a client has learnt by watching one version of a record. A later version is left alone.
struct Revision {
  std::string key{};
  std::string token{};
  std::uint64_t version = 0;
  std::optional<Millis> watched{};  ///< Empty if the watch is over, and the record is to be dropped.
};

using Arguments = std::variant<Check, Sweep, std::vector<Revision>, Swap>;

/// Who wants a command sent. The watchdog's have a window of their own.
enum class Origin { caller, watchdog };

struct Command {
  Op op = Op::set;
  std::shared_ptr<const Bid> bid{};
  Millis ttl{};
  NodeTime fence = 0;         ///< For `claim`: the proposal, or 0 for none.
  NodeTime passes = 0;        ///< For `claim`: the latest reservation that it may pass, or 0 for none.
  std::uint64_t cursor = 0;   ///< For `scan`: 0 at first, and then that of the last page.
  bool keep_waiting = false;  ///< For `release`: the attempt failed, and its caller keeps its place.
  /// For a release, or a claim of permits: another caller of the client claims next, so nobody else need be woken.
  bool has_successor = false;
  Origin origin = Origin::caller;
  Promise promise{};  ///< For a vote.
  std::shared_ptr<const Arguments> arguments{};
};

/// How a client wants all its commands run.
struct Rules {
  Expiry expiry = Expiry::classic;
  WallTime now = 0;          ///< Its wall clock, for the hints in the index.
  bool reads_stamp = false;  ///< Whether the node's `Memory` is read after votes and in health checks.
  std::uint64_t client = 0;  ///< Its id, under which the nodes count its health checks.
};

/// Commands of one `Op` that travel together: as consecutive SETs, or as one script call.
struct Batch {
  Op op = Op::set;
  NodeSet to{};
  bool listening = false;  ///< Whether the client hears notices from all these nodes.
  std::vector<Command> commands{};
  Rules rules{};

  /// Whether records are read and written. An operator sees and frees them, whatever its own `expiry`.
  bool uses_records() const {
    return op == Op::release
               ? std::ranges::any_of(commands, [](const Command& each) { return each.bid->may_have_records; })
               : !is_vote(op) || rules.expiry != Expiry::classic;
  }
};

enum class Verdict {
  yes,        ///< Taken, extended, deleted or read.
  restored,   ///< A renewal or a swap found a key vacant, and set it.
  no,         ///< The key is someone else's. For a release it may also be vacant.
  queued,     ///< An older ticket is ahead.
  low_fence,  ///< Nothing but the fence floor stood in the way.
  recorded,   ///< The key is vacant, but another lease's record is there.
  foreign,    ///< A plain SET has met a key, and no record that shows it to be a lease's.
  data,       ///< The key never expires.
  unloaded,   ///< The node had lost its scripts and ran nothing. The command may be sent again.
  read_only,  ///< The node has become a replica.
  denied,     ///< The node's ACL or its settings refuse the command.
  failed,     ///< Any other error. The command may have run, in whole or in part.
};

constexpr bool is_error(Verdict verdict) { return verdict >= Verdict::unloaded; }

/// One node's answer to one command.
struct Reply {
  Verdict verdict = Verdict::failed;

  /// For a claim's `no`, `queued` and `recorded`: the milliseconds until the obstacle expires, or -1 if that is
  /// unknown. For `low_fence`: the floor.
  std::int64_t number = -1;

  /// For a claim that has met records: what `number` was before the time to watch those was counted in.
  Millis key_time_left{-1};

  /// For an error: the cause, made printable. For a permit's `yes` and `no`: one character per permit, which is '1' if
  /// it was vacant. For a refusal of several names: one per name, which is 'h' if it was held, and 'q' if an older
  /// ticket has first call on it.
  std::string text{};

  /// Set with the `yes` of an `Op` that reports something, and with a claim that has met records.
  std::shared_ptr<const Report> report{};

  /// For a vote.
  Memory memory{};

  /// If only tickets for several names or permits keep a claim from what is open: the latest of their arrivals.
  NodeTime reservation = 0;

  bool has_details() const { return number >= 0 || !text.empty() || report; }

  std::span<const Record> records() const {
    const auto* const records = std::get_if<std::vector<Record>>(report.get());
    return records ? std::span(*records) : std::span<const Record>();
  }

  friend bool operator==(const Reply&, const Reply&) = default;
};

inline Reply reply_with(Report report) {
  return {.verdict = Verdict::yes, .report = std::make_shared<Report>(std::move(report))};
}

/// A client has two connections to each node, since a subscribed one takes no commands.
enum class Purpose { commands, notices };

}  // namespace redlock::core
