#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "redlock/callback.hpp"
#include "redlock/error.hpp"
#include "redlock/export.hpp"

namespace redlock {

namespace detail {
struct Access;
class Runtime;
}  // namespace detail

/// A granted lock. It is renewed while it lives, released when it is destroyed, and keeps its client alive.
///
/// Any thread may call any method at any time, except while the lease is being moved or destroyed. A moved-from
/// lease acts as a released one with an empty name and token.
class REDLOCK_API Lease {
 public:
  Lease(Lease&& other) noexcept;
  Lease& operator=(Lease&& other) noexcept;

  /// Releases without blocking.
  ~Lease();

  /// The name as given. For `acquire_all`, the first in byte order.
  [[nodiscard]] const std::string& name() const noexcept;

  /// The value that marks the keys as this lease's.
  [[nodiscard]] const std::string& token() const noexcept;

  /// A number above that of every earlier lease on the name, if `LockOptions::fenced` was set. It is below 2^53.
  [[nodiscard]] std::optional<std::int64_t> fence() const noexcept;

  /// Which of a semaphore's permits it holds, in rising order. They are numbered from zero, and no other valid lease on
  /// the semaphore has the same number, so each can stand for a slot. Empty for any other lock.
  [[nodiscard]] const std::vector<int>& permits() const noexcept;

  /// Whether the lock is held now. It does no I/O, and once false it stays false. The process can pause right after
  /// the check, so only a fence keeps a late write out.
  [[nodiscard]] bool valid() const noexcept;

  /// The validity that is left if no renewal succeeds, `stop_margin` included. Zero once `valid()` is false.
  [[nodiscard]] std::chrono::milliseconds remaining() const noexcept;

  /// Fires when the lease is lost, before anyone else can be granted. A release does not fire it.
  ///
  /// One lease's stop callbacks run one after another, on a thread of the client. They may block, and may release the
  /// lease, but must not throw. Callbacks of different leases may run at the same time. Destroying a
  /// `std::stop_callback` waits for it to return, so two that destroy each other deadlock. A slow callback delays no
  /// other lease's `lost()`, unless 1,024 are running in one client or no thread can be started. In that case `lost()`
  /// fires late, but `valid()` still turns false in time.
  [[nodiscard]] std::stop_token lost() const noexcept;

  /// Makes the lease last at least `ttl` from now. It never shortens it, and does not lift `max_hold`.
  /// Fails with `lost`, `unavailable` or `misconfigured` (the old validity stands), `invalid_argument`, `overloaded`
  /// or `closed`.
  [[nodiscard]] Result<void> extend(std::chrono::milliseconds ttl);
  void async_extend(std::chrono::milliseconds ttl, Callback<Result<void>> callback);

  /// Ends the lease at once, then waits for a quorum to delete its keys. Fails with `lost` if it was no longer held,
  /// and with `unavailable`, `misconfigured` or `closed` if the keys are left to expire. With `overloaded` it has only
  /// stopped waiting: the keys are deleted as soon as the nodes have room. It is also `unavailable` if the keys are
  /// gone, but the nodes' answers were lost with their connections.
  [[nodiscard]] Result<void> release();
  void async_release(Callback<Result<void>> callback);

  // `detach` and `downgrade` end this lease at once, as a release does, but no other writer can take the lock
  // meanwhile. If they fail, with `lost`, `unavailable`, `misconfigured`, `overloaded` or `closed`, the lock is given
  // up.

  /// Gives a handle for `Client::adopt`, in any process. The lock stays taken for one `ttl` from this call, and nobody
  /// renews it. The handle is one word of letters, digits and a dash. Whoever has it can take the lock.
  [[nodiscard]] Result<std::string> detach();
  void async_detach(Callback<Result<std::string>> callback);

  /// Gives a reader's lease on the same names, and lets other readers in, so stop writing first. It has no fence, and
  /// keeps the other options. On a shared lease or a permit it fails with `invalid_argument`, and the lease stays held.
  [[nodiscard]] Result<Lease> downgrade();
  void async_downgrade(Callback<Result<Lease>> callback);

 private:
  friend struct detail::Access;
  Lease(std::shared_ptr<detail::Runtime> runtime, std::shared_ptr<void> holding) noexcept;

  std::shared_ptr<detail::Runtime> runtime_;
  std::shared_ptr<void> holding_;
};

}  // namespace redlock
