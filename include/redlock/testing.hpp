#pragma once

// For unit tests of code that takes locks. It needs no Redis. Link `redlock::testing`.

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "redlock/client.hpp"
#include "redlock/export.hpp"

namespace redlock::testing {

class World;

/// Nodes in memory, with a clock of their own, for real clients.
///
/// The clock moves only in `advance`, and while a blocking call waits. Such a wait takes no real time, unless the
/// test has made blocking calls from a second thread: from then on it runs at the real pace.
///
/// Each method returns once its effects are complete: `lost()` has fired, waiters have been served, and the callbacks
/// that are due have run or been handed to their executor. All are thread-safe. A bad argument is a bug in the test,
/// and throws `std::invalid_argument`. A callback must not wait for the test's thread.
///
/// Every lock kind works here, and so do partitions, hand-overs, watches and `inspect.hpp`. The nodes have no delay,
/// and never restart empty. A wait with no limit, for a lock that nobody will release, never returns.
class REDLOCK_API FakeNodes {
 public:
  /// From 1 to 64 nodes, all up and past their restart guard.
  explicit FakeNodes(std::size_t count = 5);

  /// Opens a new client, which acts as a separate process would. It may outlive this object. `nodes`, `key_prefix`,
  /// `tls` and `credentials` have no effect.
  [[nodiscard]] Client open(Options options = {});

  /// Gives the lock on `name` to someone else, until `release` or for `span`. Leases on it are lost.
  void hold(const std::string& name, std::chrono::milliseconds span = forever);

  /// Ends a `hold`. It does not touch a client's lease.
  void release(const std::string& name);

  /// Whether anyone has the lock on a quorum of the nodes, up or down, as a writer or as a reader.
  [[nodiscard]] bool is_held(const std::string& name);

  /// Every lease on `name`, of any kind, is lost, and then its keys are deleted. A detached lease has no client to
  /// lose it, so it is left alone: use `hold` to end it.
  void force_loss(const std::string& name);

  /// Nodes count from zero. One that is down refuses connections, and keeps its data.
  void take_down(std::size_t node);
  void bring_up(std::size_t node);

  /// Runs the renewals, expiries and timeouts of that span, in order. With zero, it only lets pending work finish.
  /// The clock can advance by 100 years in total.
  void advance(std::chrono::milliseconds span);

  /// Advances only as far as the clients' next timer, or until `elapsed()` is `limit` if that comes first. An event
  /// loop can repeat this while it waits for a callback. Returns false, and does nothing, if there is neither.
  bool advance_to_next_timer(std::chrono::milliseconds limit = forever);

  /// How far the clock has moved.
  [[nodiscard]] std::chrono::milliseconds elapsed() const;

 private:
  std::shared_ptr<World> world_;
};

}  // namespace redlock::testing
