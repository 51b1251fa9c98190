#pragma once

// What the core says to a node, and what it hears back. `lib/redis` and `lib/testing` each give these meaning.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/node_set.hpp"
#include "core/reports.hpp"
#include "core/request.hpp"

namespace redlock::core {

/// What one attempt asks for. If it is granted, the lease renews and releases the same bid.
struct Bid {
  Kind kind = Kind::exclusive;
  Names names{};  ///< All or none are taken. Only an exclusive bid has more than one.
  std::string token{};
  std::string ticket{};  ///< The caller's place in the queue. Empty if it does not wait.
  int permit = 0;        ///< For a permit: which one, from 0 to `permits - 1`.
  int permits = 0;
};

enum class Op {
  // Locks. Only these share a batch.
  set,      ///< SET NX PX.
  claim,    ///< Take the keys if the queue and the fence floors allow it. Otherwise queue the ticket.
  renew,    ///< Extend the keys that hold the token, and set those that are vacant.
  release,  ///< Delete the keys that hold the token, and wake whoever is next.

  // A connection's life. These have no bid.
  load_scripts,
  check_health,  ///< Reports `Health`.

  // Operators' calls.
  read_token,  ///< Gives the value of the bid's key as its text, or `no`.
  inspect,     ///< Reports a `Page` with all that is stored under the bid's name.
  scan,        ///< Reports a `Page` of the locks whose names start with the bid's name.
  shorten,     ///< If the key holds the token, make it expire within the TTL.
  read_clock,  ///< Gives the node's time as its number.
  probe,       ///< Reports `Settings`.
};

constexpr bool is_lock_op(Op op) { return op <= Op::release; }

struct Command {
  Op op = Op::set;
  std::shared_ptr<const Bid> bid{};
  Millis ttl{};
  NodeTime fence = 0;         ///< For `claim`: the proposal, or 0 for none.
  std::uint64_t cursor = 0;   ///< For `scan`: 0 at first, and then that of the last page.
  bool keep_waiting = false;  ///< For `release`: the attempt failed, and its caller keeps its place.
};

/// Commands of one `Op` that travel together: as consecutive SETs, or as one script call.
struct Batch {
  Op op = Op::set;
  NodeSet to{};
  bool listening = false;  ///< Whether the client hears notices from all these nodes.
  std::vector<Command> commands{};
};

enum class Verdict {
  yes,        ///< Taken, extended, deleted or read.
  restored,   ///< A renewal found a key vacant, and set it.
  no,         ///< The key is someone else's. For a release it may also be vacant.
  queued,     ///< An older ticket is ahead.
  low_fence,  ///< Nothing but the fence floor stood in the way.
  unloaded,   ///< The node had lost its scripts and ran nothing. The command may be sent again.
  read_only,  ///< The node has become a replica.
  denied,     ///< The node's ACL or its settings refuse the command.
  failed,     ///< Any other error. The command may have run, in whole or in part.
};

constexpr bool is_error(Verdict verdict) { return verdict >= Verdict::unloaded; }

/// One node's answer to one command.
struct Reply {
  Verdict verdict = Verdict::failed;

  /// For a claim's `no` and `queued`: the milliseconds until the obstacle expires, or -1 if that is unknown.
  /// For `low_fence`: the floor.
  std::int64_t number = -1;

  /// For an error: the cause, made printable. For a permit's `yes` and `no`: one character per permit, which is '1' if
  /// it was vacant.
  std::string text{};

  /// Set with the `yes` of an `Op` that reports something.
  std::shared_ptr<const Report> report{};

  friend bool operator==(const Reply&, const Reply&) = default;
};

/// A client has two connections to each node, since a subscribed one takes no commands.
enum class Purpose { commands, notices };

/// Why a connection ended, or could not be opened.
struct Fault {
  std::string cause{};
  bool misconfigured = false;  ///< Trying again cannot help until an operator acts.
};

}  // namespace redlock::core
