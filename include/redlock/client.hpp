#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "redlock/callback.hpp"
#include "redlock/error.hpp"
#include "redlock/export.hpp"
#include "redlock/lease.hpp"
#include "redlock/options.hpp"
#include "redlock/stats.hpp"

namespace redlock {

/// The connections to one group of nodes. Open one per process, and again after a fork. Copies share it, and every
/// method is thread-safe. It closes when its last copy and its last lease are gone, and then waits for its callbacks
/// and hooks: do not drop it under a mutex that they take. If a callback drops the last copy or lease, the hooks that
/// are due run before that destructor returns, and no hook starts afterwards. If a stop callback on `lost()` drops it,
/// the destructor waits up to a second for callbacks and hooks, and does not wait for the stop callbacks of other
/// leases.
///
/// Each blocking call has an `async_` twin. Its callback gets the same result, once, on the executor: never inside
/// the call, and never under a lock of the library. A callback may be move-only, and may make blocking calls or call
/// `close`. If a lease expires before its callback runs, the callback gets an error instead. If it throws, the
/// exception goes to `on_log`, and the lease that it was given is released.
class REDLOCK_API Client {
 public:
  /// Checks the options and starts to connect. It waits for no node: the first calls do, see `Options::node_timeout`.
  /// Fails with `invalid_argument`, or with `unavailable` if the system has no thread or descriptor to spare.
  [[nodiscard]] static Result<Client> open(const Options& options);

  // A move is a copy, so that no handle is ever empty.
  Client(const Client&) = default;
  Client& operator=(const Client&) = default;
  ~Client() = default;

  /// Waits until a quorum can vote, which includes waiting out the restart guard, then gives the other nodes up to
  /// `node_timeout`. A node that cannot vote is reported by `stats`, `on_log` and `on_event`. Fails with
  /// `misconfigured` if so many nodes are misconfigured that no quorum is left, and with `unavailable` when `timeout`
  /// has passed. The call can outlast `timeout` if the nodes have been up for `max_ttl` but no client has watched them
  /// yet: see `Expiry::confirmed`.
  [[nodiscard]] Result<void> wait_ready(std::chrono::milliseconds timeout) const;
  void async_wait_ready(std::chrono::milliseconds timeout, Callback<Result<void>> callback) const;

  /// Takes the lock on `name`, which is any 1 to 4,096 bytes that do not start with "__redlock__:". Callers that
  /// wait are served in order of arrival. Returns within `wait` plus `node_timeout`, unless the client has to connect,
  /// or the call stays to watch a dead holder's lease or new nodes: see `Expiry::confirmed`. Fails with any code but
  /// `lost`, and then holds nothing. If another client's node list is so different that their quorums need not overlap,
  /// this client fails with `misconfigured`, unless it has been granted a lock before.
  [[nodiscard]] Result<Lease> acquire(std::string_view name, const LockOptions& options = {}) const;
  void async_acquire(std::string_view name, const LockOptions& options, Callback<Result<Lease>> callback) const;

  /// Takes from 1 to 1,000 names as one lease, all or none, so their order cannot cause a deadlock. Repeats are
  /// ignored. A caller that waits has its place in the queue of each name. Fails as `acquire` does, and `busy` says
  /// which names were held.
  [[nodiscard]] Result<Lease> acquire_all(std::vector<std::string> names, const LockOptions& options = {}) const;
  void async_acquire_all(std::vector<std::string> names, const LockOptions& options,
                         Callback<Result<Lease>> callback) const;

  /// Takes `name` together with other readers, and never together with an `acquire`. A waiting writer keeps new
  /// readers out. There is no upgrade: a reader that calls `acquire` waits for itself. Fails as `acquire` does.
  [[nodiscard]] Result<Lease> acquire_shared(std::string_view name, const LockOptions& options = {}) const;
  void async_acquire_shared(std::string_view name, const LockOptions& options, Callback<Result<Lease>> callback) const;

  /// Takes one of `permits` places, from 1 to 1,000. If callers disagree about the number, the largest is the limit.
  /// A semaphore does not conflict with a lock of the same name. Fails as `acquire` does.
  [[nodiscard]] Result<Lease> acquire_permit(std::string_view name, int permits, const LockOptions& options = {}) const;
  void async_acquire_permit(std::string_view name, int permits, const LockOptions& options,
                            Callback<Result<Lease>> callback) const;

  /// Takes `count` of those places as one lease, all or none. Later callers that want fewer wait behind it. Of one
  /// client's waiting callers, only the first has a place in the nodes' queue. So when several permits fall free at
  /// once, another client can overtake the second caller during the round trip in which it joins the queue.
  [[nodiscard]] Result<Lease> acquire_permits(std::string_view name, int count, int permits,
                                              const LockOptions& options = {}) const;
  void async_acquire_permits(std::string_view name, int count, int permits, const LockOptions& options,
                             Callback<Result<Lease>> callback) const;

  /// Turns a handle from `Lease::detach` into a lease with the same names, kind and fence, and a new token. Nobody has
  /// had the lock in between, and of several adopters at most one succeeds. The lease keeps its `ttl` and `payload`
  /// unless the options set them. An adopter never queues, so `wait` is only how long to wait for a quorum of nodes.
  ///
  /// Fails with `invalid_argument` for a damaged handle, and with `lost` for one that has expired or been adopted.
  /// After any other failure, try again. Once `adopt` has been called, do not rely on the detached lease's earlier
  /// validity: only a later `renew` shows that it still holds. If several adopters race, all of them can fail.
  [[nodiscard]] Result<Lease> adopt(std::string_view handle, const LockOptions& options = {}) const;
  void async_adopt(std::string_view handle, const LockOptions& options, Callback<Result<Lease>> callback) const;

  /// Makes a detached lease last at least its `ttl`, or that of the options, from now. The handle stays good. Returns
  /// how long the lease is now valid. Fails as `adopt` does.
  [[nodiscard]] Result<std::chrono::milliseconds> renew(std::string_view handle, const LockOptions& options = {}) const;
  void async_renew(std::string_view handle, const LockOptions& options,
                   Callback<Result<std::chrono::milliseconds>> callback) const;

  /// The counters, and the state of each node. It asks no node.
  [[nodiscard]] Stats stats() const;

  /// Fails pending calls with `closed`, and fires `lost()` on live leases. Their keys are left to expire, since
  /// their work may still be running. Waits for releases that are under way, as `Lease::release` does, and until every
  /// pending callback and hook has been handed to the executor. An `async_` call after this fails with `closed`, and
  /// still uses the executor to say so. See `Options::executor` for when that may be destroyed. It also waits for the
  /// stop callbacks on `lost()`, unless it is called from one.
  void close() const;

 private:
  friend struct detail::Access;
  explicit Client(std::shared_ptr<detail::Runtime> runtime) noexcept;

  std::shared_ptr<detail::Runtime> runtime_;
};

}  // namespace redlock
