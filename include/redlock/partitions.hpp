#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "redlock/client.hpp"
#include "redlock/election.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// One worker's time as the owner of a partition. It is a fenced lease, which is renewed while it lives. Destroying it
/// hands it on, without blocking. If `ended()` has not fired, the shares are even, so this worker mostly gains the same
/// partition again after half a second. A worker that cannot serve its share must end its run.
///
/// Any thread may call any method. A moved-from partition may only be assigned to or destroyed.
class Partition {
 public:
  /// From 0 to `count - 1`.
  [[nodiscard]] int index() const noexcept { return index_; }

  /// Above that of every earlier owner of this partition. Send it with each write, so that an earlier owner is refused.
  [[nodiscard]] std::int64_t fence() const noexcept { return term_.fence(); }

  /// What `Owner::token` reads during this time.
  [[nodiscard]] const std::string& token() const noexcept { return term_.token(); }

  /// Whether this worker owns the partition now, and `ended()` has not fired. It does no I/O, and once false it stays
  /// false.
  [[nodiscard]] bool valid() const noexcept { return term_.valid(); }

  /// Fires when it is time to drain the partition and destroy it: when another worker should have it, when the run
  /// ends, and on a loss. Stop callbacks run as those of `Lease::lost` do, or on the thread that fires `stop` or
  /// destroys the partition. They may destroy the partition, and must not throw.
  [[nodiscard]] std::stop_token ended() const noexcept { return term_.ended(); }

  /// Fires only on a loss, before `ended()` does, and before anyone else can own the partition. Until then the
  /// partition is held and renewed, so work can drain for as long as it needs.
  [[nodiscard]] std::stop_token lost() const noexcept { return term_.lost(); }

 private:
  friend struct detail::Access;
  Partition(Term term, int index) noexcept : term_(std::move(term)), index_(index) {}

  Term term_;
  int index_;
};

/// The worker that has a partition, and the `payload` of its options.
using Owner = Leader;

/// One entry for each partition, by its index. It is empty for a partition that has no owner.
using Owners = std::vector<std::optional<Owner>>;

/// Shares numbered partitions among however many workers are running, so that their shares differ by at most one. When
/// a worker joins or leaves, only as many partitions move as that needs.
///
/// It is a small value with no state of its own. Every method is thread-safe, and callbacks run as a `Client`'s do. A
/// pending run or watch keeps the client open, so end it with `stop` or `Client::close`.
class REDLOCK_API Partitions {
 public:
  /// `name` has up to 4,000 bytes, and `count` is from 1 to 1,000. The partitions are the permits of the semaphore of
  /// that name, so use it for nothing else. `fenced` and `auto_renew` are always on. `stop` ends runs and watches, and
  /// fires `ended()` on partitions.
  Partitions(const Client& client, std::string name, int count, LockOptions options = {});

  /// Joins the workers, and calls `on_gain` on this thread for each partition that this worker gains. `on_gain` should
  /// keep the partition somewhere and return, since the next one waits for that. After a loss, the same index can come
  /// again while the lost partition still exists.
  ///
  /// Succeeds when `stop` fires. However it ends, `ended()` fires on its partitions. Each is held until it is
  /// destroyed, unless the client has closed, which loses them. It waits out outages, and logs and outlasts nodes that
  /// are misconfigured or overloaded. `wait` and `outage_wait`, if they are set, limit only the first joining, which
  /// then fails as an acquire does. Otherwise it fails with `misconfigured` if a running worker has another count, with
  /// `overloaded` if there are 200 workers already, and with `invalid_argument` or `closed`.
  [[nodiscard]] Result<void> run(Callback<Partition> on_gain) const;

  /// The same without a thread. The calls of `on_gain` never overlap.
  void async_run(Callback<Partition> on_gain, Callback<Result<void>> callback) const;

  /// Returns who owns each partition. The caller need not be a worker, and its count is not checked. The answer can be
  /// stale by the time it arrives, so use it to route or to report, and never to decide whether to work. Fails as
  /// `Election::leader` does.
  [[nodiscard]] Result<Owners> owners() const;
  void async_owners(Callback<Result<Owners>> callback) const;

  /// Calls `on_change` on this thread with the owners, and again whenever they change, until `stop` fires. It follows
  /// the rules of `Election::watch`.
  [[nodiscard]] Result<void> watch(Callback<Owners> on_change) const;
  void async_watch(Callback<Owners> on_change, Callback<Result<void>> callback) const;

 private:
  Client client_;
  std::string name_;
  int count_;
  LockOptions options_;
};

}  // namespace redlock
