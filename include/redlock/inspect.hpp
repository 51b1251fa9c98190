#pragma once

// For operators: who holds what, and which node is sick. A report is a glance at nodes that keep changing, so never
// decide from one whether work may run. Every call is thread-safe, gives each node `node_timeout` per round, and can
// fail with `overloaded` or `closed`. The `async_` forms follow the rules of `Client`.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "redlock/client.hpp"

namespace redlock {

/// A token on the nodes. Its text and payload are whatever a node sent, so escape them before you show them.
struct Holder {
  using Kind = LockKind;

  /// The process that took the lock, as read from the token. Other libraries' tokens name no owner.
  struct Owner {
    std::string host{};
    std::int64_t pid = 0;
    std::chrono::system_clock::time_point since{};
  };

  Kind kind{};
  int permit = 0;       ///< Which of a semaphore's places, from zero.
  std::string token{};  ///< At most its first 512 bytes. Empty if the key is no string.
  std::optional<Owner> owner{};
  std::chrono::milliseconds time_left{};  ///< Unless it is renewed.
  std::size_t nodes = 0;                  ///< How many have the token. It takes a quorum to hold the lock.

  /// How many of those nodes have the lease's record but not its key. Their keys were deleted or expired early, or the
  /// holder is dead and no client has watched it for long enough yet.
  std::size_t record_only = 0;

  std::string payload{};  ///< From `LockOptions`.
};

/// A place in the queue. Of one client's callers, only the oldest has one.
struct Waiter {
  bool shared = false;
  std::chrono::system_clock::time_point since{};
};

/// What one node has under a name.
struct NodeView {
  NodeStatus status{};
  std::string problem{};  ///< Why it could not be read. Empty if it was.
  bool has_data = false;  ///< The key has no expiry. Its value is not read.
  std::vector<Holder> holders{};
  std::vector<Waiter> waiters{};
};

enum class LockState {
  free,     ///< A quorum of voting nodes has nothing under the name.
  held,     ///< A quorum has one token.
  partial,  ///< Neither: callers are racing, keys were left behind, or a holder's other nodes cannot be read.
  data,     ///< Keys with no expiry block every quorum. They are probably data, and are never touched.
  unknown,  ///< Too few voting nodes could be read.
};

/// The enumerator's name, such as "held".
REDLOCK_API const char* to_string(LockState state) noexcept;

struct LockReport {
  std::string name{};
  LockState state{};
  std::size_t quorum = 0;
  std::vector<Holder> holders{};  ///< Of all nodes together, those on most nodes first.
  std::vector<Waiter> waiters{};  ///< Oldest first.
  std::vector<NodeView> nodes{};  ///< In the order of `Options::nodes`.
};

/// Reads the lock and the semaphore of this name, with up to 10,000 readers and 10,000 waiters of each. It reports
/// even without a quorum. Fails with `invalid_argument` for a name that `acquire` would refuse.
[[nodiscard]] REDLOCK_API Result<LockReport> inspect(const Client& client, std::string_view name);
REDLOCK_API void async_inspect(const Client& client, std::string_view name, Callback<Result<LockReport>> callback);

/// Calls `on_change` on this thread with the holders of the lock of this name, and of the first `permits` places of its
/// semaphore, and again whenever they change, until `stop` fires. `permits` is from 0 to 1,000, and each place costs
/// the nodes time to read. The reports have up to 100 readers, and no `waiters`. They list only holders whose token is
/// on a quorum, and their `state` is never `partial`. While the nodes give no clear answer, the last report stands
/// until its holders' leases would have expired, or for about a second if it had no holders. After that, the state is
/// `unknown`. A holder that comes and goes between two readings is missed. Succeeds when `stop` fires, and otherwise
/// fails only with `invalid_argument` or `closed`.
[[nodiscard]] REDLOCK_API Result<void> watch_lock(const Client& client, std::string_view name, int permits,
                                                  std::stop_token stop, Callback<LockReport> on_change);
REDLOCK_API void async_watch_lock(const Client& client, std::string_view name, int permits, std::stop_token stop,
                                  Callback<LockReport> on_change, Callback<Result<void>> callback);

/// Every name that starts with `prefix` and has a record or a key that expires, in byte order. It walks the nodes with
/// SCAN, so it blocks none of them. The reports have up to 100 readers each, and no `waiters` or `nodes`. Fails with
/// `unavailable` or `misconfigured` if no quorum could be read to its end, and with `invalid_argument` above 100,000
/// names, or 64 MiB of names and tokens.
[[nodiscard]] REDLOCK_API Result<std::vector<LockReport>> list_locks(const Client& client, std::string_view prefix);
REDLOCK_API void async_list_locks(const Client& client, std::string_view prefix,
                                  Callback<Result<std::vector<LockReport>>> callback);

/// Frees the lock, the reader's share or the permit that has this token, with its records, and wakes the waiters. With
/// a `delay`, the keys of a lock or a permit stay for that long at most. Use it only on a holder that has stopped for
/// good: a live one learns of the loss only at its next renewal, and until then works alongside the next holder. Fails
/// with `lost` if no node has the token, with `unavailable` or `misconfigured` if no quorum answered, and with
/// `invalid_argument`.
[[nodiscard]] REDLOCK_API Result<void> release_token(const Client& client, std::string_view name,
                                                     std::string_view token, std::chrono::milliseconds delay = {});
REDLOCK_API void async_release_token(const Client& client, std::string_view name, std::string_view token,
                                     std::chrono::milliseconds delay, Callback<Result<void>> callback);

struct Finding {
  enum class Severity {
    warning,
    misconfigured,  ///< The node cannot vote until an operator acts.
    unsafe,         ///< The node votes, and can make a lock be granted twice or a fence go backwards.
  };

  Severity severity{};
  std::string message{};  ///< The cause and the remedy, safe to print.
};

struct NodeDiagnosis {
  NodeStatus status{};
  bool usable = false;                                      ///< It votes, and took every command of a lock.
  std::optional<std::chrono::microseconds> latency{};       ///< Unset if it did not answer.
  std::optional<std::chrono::microseconds> clock_offset{};  ///< Ahead of this machine, give or take half the latency.
  std::string role{};                                       ///< This and the next two are empty if INFO was not read.
  std::string eviction{};                                   ///< The policy in force.
  std::string persistence{};                                ///< "aof", "aof-always" or "no-aof".
  std::vector<Finding> findings{};
};

struct Diagnosis {
  std::size_t quorum = 0;
  std::size_t usable = 0;  ///< The number of usable nodes. `usable - quorum` more nodes may fail.
  std::vector<NodeDiagnosis> nodes{};
  std::vector<Finding> findings{};  ///< Those about no one node, such as clients that disagree.

  // What was checked, and what could not be checked on these nodes, as phrases for people to read.
  std::vector<std::string> checked{};
  std::vector<std::string> unchecked{};
};

/// Checks every node, and the settings that other clients have noted on the nodes, against this client's options. It
/// changes no lock. With the restart guard off it also asks CONFIG GET about fsync, since safety then depends on every
/// write reaching the disk. A client that has just been opened may still be connecting, so call `wait_ready` first.
[[nodiscard]] REDLOCK_API Result<Diagnosis> diagnose(const Client& client);
REDLOCK_API void async_diagnose(const Client& client, Callback<Result<Diagnosis>> callback);

}  // namespace redlock
