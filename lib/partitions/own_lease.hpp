#pragma once

#include <memory>
#include <optional>

#include "locks/acquisition.hpp"

namespace redlock::core {

/// Nothing wakes a machine when a lease is lost or released, so one that cares looks this often.
inline constexpr Millis look_interval{200};

/// Releases a lease that no caller has been given.
void release_own(const std::shared_ptr<Holding>& lease);

/// A lease that a machine takes for itself, from the acquire to the release.
class OwnLease {
 public:
  /// Gives up what it has, and starts an acquire whose end wakes `parent`.
  void acquire(const LockParts& parts, Machine& parent, Request request);

  bool is_pending() const { return call_ && call_->is_running(); }

  /// Null unless the lease has been granted, and has not been lost since.
  Holding* held();

  /// Why the last acquire failed, if it did. It says so only once.
  std::optional<Error> take_error();

  /// Leaves the lease, if there is one, to the caller.
  std::shared_ptr<Holding> take();

  /// Cancels the acquire, or releases the lease.
  void give_up();

 private:
  void collect();

  std::shared_ptr<Acquisition> call_;
  std::shared_ptr<Holding> lease_;
};

}  // namespace redlock::core
