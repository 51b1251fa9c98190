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
#include "redlock/holder.hpp"

namespace redlock {

/// The callers of one client that wait for the same thing. Together they have one place in the queue. What they say of
/// themselves is up to a second old, and is whatever a node sent, so escape the host before you show it.
struct Waiter {
  bool shared = false;                            ///< Whether `kind` is `shared`.
  std::chrono::system_clock::time_point since{};  ///< When the first of them arrived, on the nodes' clocks.
  LockKind kind{};                                ///< What the first of them wants.
  std::size_t count = 1;                          ///< How many names or permits it wants at once.
  std::chrono::milliseconds waited{};
  std::size_t callers = 1;
  std::string host{};  ///< Empty, with a `pid` of 0, for a client of release 0.2.0 or before.
  std::int64_t pid = 0;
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

/// Reads the lock and the semaphore of this name, with up to 10,000 readers and 10,000 waiters of each. It takes a
/// round for every hundred or so, so it blocks no node. It reports even without a quorum.
/// Fails with `invalid_argument` for a name that `acquire` would refuse.
[[nodiscard]] REDLOCK_API Result<LockReport> inspect(const Client& client, std::string_view name);
REDLOCK_API void async_inspect(const Client& client, std::string_view name, Callback<Result<LockReport>> callback);

/// A lock or a semaphore that callers wait for.
struct Contention {
  std::string name{};
  bool is_semaphore = false;
  std::size_t callers = 0;
  std::chrono::milliseconds longest_wait{};
  std::optional<Holder>
      holder{};             ///< Of several readers or holders of permits, this is one. Unset between two holders.
  std::size_t holders = 0;  ///< How many there are, or 0 if that is not known.
  std::optional<std::chrono::milliseconds> held_for{};  ///< By the nodes' clocks. Unset for another library's holder.
};

/// The 32 names that most callers of all clients wait for, the most first. It costs each node one short script, however
/// many names and waiters there are. Of each name it counts all the callers of the first 16 clients, and one for each
/// other client. Fails with `unavailable` or `misconfigured` if no quorum answered.
[[nodiscard]] REDLOCK_API Result<std::vector<Contention>> most_contended(const Client& client);
REDLOCK_API void async_most_contended(const Client& client, Callback<Result<std::vector<Contention>>> callback);

/// What this client's own callers wait for, the longest wait first. It asks no node: each holder is the one that the
/// callers last found in their way, at most about a second ago.
[[nodiscard]] REDLOCK_API Result<std::vector<Contention>> own_waits(const Client& client);

/// Calls `on_change` on this thread with the holders of the lock of this name, and of the first `permits` places of its
/// semaphore, and again whenever they change, until `stop` fires. `permits` is from 0 to 1,000, and each place costs
/// the nodes time to read. The reports have up to 100 readers, and no `waiters`. They list only holders whose token is
/// on a quorum, and their `state` is never `partial`. While the nodes give no clear answer, the last report stands
/// until its holders' leases would have expired, or for about a second if it had no holders. After that, the state is
/// `unknown`. A holder that comes and goes between two readings is missed. If a name keeps changing, its watchers share
/// 100 readings a second, but each has one at least every 2.5 s. Succeeds when `stop` fires, and otherwise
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

/// Like `release_token`, but the keys stay for all of `delay`, even if that is longer than `max_ttl`. It keeps a job
/// that has ended from running again too soon. Nobody renews the keys, so they last only while a quorum keeps its data,
/// and go by the nodes' clocks.
[[nodiscard]] REDLOCK_API Result<void> release_token_after(const Client& client, std::string_view name,
                                                           std::string_view token, std::chrono::milliseconds delay);

/// Makes every fence that is granted afterwards exceed `fence`, on every name. It is for a resource that refuses new
/// leases as stale, because all nodes have lost their data and their clocks were set back. Pass the largest fence that
/// any resource has recorded. It lowers nothing and cannot be undone. Leases that are held keep their fences. Until the
/// nodes' clocks pass `fence`, as microseconds since 1970, a fenced acquire takes a second round trip, and fences rise
/// only while two nodes keep their data.
///
/// Fails with `unavailable` or `misconfigured` unless a quorum answered, and at least three nodes if there are so many.
/// Repeating it does no harm. Fails with `invalid_argument` unless `fence` is positive and below 2^53 - 2^50.
[[nodiscard]] REDLOCK_API Result<void> raise_fences(const Client& client, std::int64_t fence);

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
/// write reaching the disk. On a new client, a node that connects over `node_timeout` after the quorum is not checked.
[[nodiscard]] REDLOCK_API Result<Diagnosis> diagnose(const Client& client);
REDLOCK_API void async_diagnose(const Client& client, Callback<Result<Diagnosis>> callback);

}  // namespace redlock
