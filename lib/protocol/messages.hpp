#pragma once

// What the protocol says to a node, and what it hears back. `lib/redis` and `lib/testing` each give these meaning.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/node_set.hpp"
#include "protocol/time.hpp"

namespace redlock::protocol {

enum class Kind { exclusive, shared, permit };

/// What one attempt asks for. If it is granted, the lease renews and releases the same bid.
struct Bid {
  Kind kind = Kind::exclusive;
  std::vector<std::string> keys{};  ///< All or none are taken. Only an exclusive bid has more than one.
  std::string token{};
  std::string ticket{};  ///< The caller's place in the queue. Empty if it does not wait.
  std::string pool{};    ///< For a permit: its key without the number. The pool has the queue.
  int permits = 0;       ///< For a permit: the numbers in the pool run from 0 to `permits - 1`.
};

enum class Op {
  set,      ///< SET NX PX.
  claim,    ///< Take the keys if the queue and the fence floors allow it. Otherwise queue the ticket.
  renew,    ///< Extend the keys that hold the token, and set those that are vacant.
  release,  ///< Delete the keys that hold the token, and wake whoever is next.
};

struct Command {
  Op op = Op::set;
  std::shared_ptr<const Bid> bid{};
  Millis ttl{};               ///< For all but `release`.
  NodeTime fence = 0;         ///< For `claim`: the proposal, or 0 for none.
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
  yes,        ///< Taken, extended or deleted.
  restored,   ///< A renewal found a key vacant, and set it.
  no,         ///< The key is someone else's. For a release it may also be vacant.
  queued,     ///< An older ticket is ahead.
  low_fence,  ///< Nothing but the fence floor stood in the way.
  unloaded,   ///< The node had lost its scripts and ran nothing. The command may be sent again.
  denied,     ///< The node's ACL refused the command.
  failed,     ///< Any other error. The command may have run, in whole or in part.
};

/// One node's answer to one command.
struct Reply {
  Verdict verdict = Verdict::failed;

  /// For a claim's `no` and `queued`: the milliseconds until the obstacle expires, or -1 if that is unknown.
  /// For `low_fence`: the floor.
  std::int64_t number = -1;

  /// For `denied` and `failed`: the cause, made printable. For a permit's `yes` and `no`: one character per number
  /// in the pool, '1' if it was vacant.
  std::string text{};

  friend bool operator==(const Reply&, const Reply&) = default;
};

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
struct Checkup {
  Instant asked{};  ///< When the question was sent.
  NodeTime time = 0;
  std::optional<ServerInfo> info{};  ///< Empty if the node refuses INFO.
};

/// Why a node has no connection.
struct Fault {
  std::string cause{};
  bool misconfigured = false;  ///< Trying again cannot help until an operator acts.
};

}  // namespace redlock::protocol
