#pragma once

// Locks for `std::unique_lock`, `std::scoped_lock` and `std::shared_lock`.
//
// Those guards know nothing of loss, so long work should watch `lease()`. Threads of one client exclude each other,
// and see each other's writes, even after a loss. All methods are thread-safe.
//
// `std::scoped_lock` over several mutexes works, by trying and backing off. `Client::acquire_all` takes fewer round
// trips, and accepts one name twice, on which `std::scoped_lock` would spin for ever.
//
// A call that locks throws `std::system_error` when it fails. Its code is an `Errc`, or
// `std::errc::resource_deadlock_would_occur` if the thread would wait for itself with no end. The `try_` forms return
// false for `busy` and throw for all else, so that an outage is not mistaken for a holder.

#include <chrono>
#include <string>
#include <utility>

#include "redlock/client.hpp"
#include "redlock/export.hpp"

namespace redlock {
namespace detail {

/// What the three mutexes share. Use it through them.
class REDLOCK_API BasicMutex {
 public:
  BasicMutex(const BasicMutex&) = delete;
  BasicMutex& operator=(const BasicMutex&) = delete;

  /// Waits in order of arrival, and waits out an outage. It has no limit unless the options set a `wait` or an
  /// `outage_wait`.
  void lock() { take(mode_); }

  [[nodiscard]] bool try_lock() { return try_take(mode_, {}); }

  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(const std::chrono::duration<Rep, Period>& wait) {
    return try_take(mode_, wait);
  }

  /// The clock is read once, so a later step of it does not move the deadline.
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline) {
    return try_take(mode_, time_until(deadline));
  }

  /// Waits for a quorum to delete the keys, as a release does. Does nothing if this thread is not the owner.
  void unlock() noexcept { give_up(mode_); }

  /// The calling thread's lease, until it unlocks. Null if it has not locked this object.
  [[nodiscard]] Lease* lease() const noexcept;

 protected:
  enum class Mode { exclusive, recursive, shared };

  /// Wide enough for the `max()` and `min()` of any duration.
  using Span = std::chrono::duration<long double, std::milli>;

  BasicMutex(const Client& client, std::string name, LockOptions options, Mode mode);

  /// Releases what is still locked through this object.
  ~BasicMutex();

  void take(Mode mode);
  bool try_take(Mode mode, Span wait);
  void give_up(Mode mode) noexcept;

  template <class Clock, class Duration>
  static Span time_until(const std::chrono::time_point<Clock, Duration>& deadline) {
    return Span(deadline.time_since_epoch()) - Span(Clock::now().time_since_epoch());
  }

 private:
  class Owners;

  Result<void> enter(Mode mode, std::chrono::milliseconds wait);
  Owners* owners() const noexcept;

  const Client client_;
  const std::string name_;
  const LockOptions options_;
  const Mode mode_;
  Owners* const owners_;
};

}  // namespace detail

/// A `std::timed_mutex` across machines. It conflicts with `Client::acquire` on the same name.
class Mutex : public detail::BasicMutex {
 public:
  Mutex(const Client& client, std::string name, LockOptions options = {})
      : BasicMutex(client, std::move(name), std::move(options), Mode::exclusive) {}
};

/// A mutex that its owner may lock again, through any `RecursiveMutex` of the same client and name. Nested calls
/// send nothing, and share the outermost lease.
///
/// Once that lease is no longer valid, every nested call throws `lost` at once and needs no unlock. So do the `try_`
/// forms, since no wait or retry can help. The thread can lock afresh when it has undone all its earlier locks.
class RecursiveMutex : public detail::BasicMutex {
 public:
  RecursiveMutex(const Client& client, std::string name, LockOptions options = {})
      : BasicMutex(client, std::move(name), std::move(options), Mode::recursive) {}
};

/// One writer or many readers. A waiting writer keeps new readers out. A reader may read again while its lease is
/// valid, as with a `RecursiveMutex`, but cannot upgrade. `fenced` applies to writers only.
class SharedMutex : public detail::BasicMutex {
 public:
  SharedMutex(const Client& client, std::string name, LockOptions options = {})
      : BasicMutex(client, std::move(name), std::move(options), Mode::exclusive) {}

  void lock_shared() { take(Mode::shared); }

  [[nodiscard]] bool try_lock_shared() { return try_take(Mode::shared, {}); }

  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_shared_for(const std::chrono::duration<Rep, Period>& wait) {
    return try_take(Mode::shared, wait);
  }

  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_shared_until(const std::chrono::time_point<Clock, Duration>& deadline) {
    return try_take(Mode::shared, time_until(deadline));
  }

  void unlock_shared() noexcept { give_up(Mode::shared); }
};

}  // namespace redlock
