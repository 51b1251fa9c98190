#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "runtime/transport.hpp"

namespace redlock::detail {

/// Decides who runs the engine. While the client has nothing to do, the I/O thread can step aside for a short time. A
/// caller that would block may then send its own command and read its own answers, which saves two thread switches.
class Loan {
 public:
  explicit Loan(Transport& transport) : transport_(transport) {}

  // For the I/O thread.

  /// The inbox has been emptied.
  void forget_recalls();

  /// Lets callers borrow the engine until `idle.until`, or until a recall. It returns when this thread has the engine
  /// again, and says whether anyone has borrowed it.
  bool offer(core::Idle idle);

  // For other threads.

  /// The inbox has something for the I/O thread. A borrower notices once the transport is interrupted.
  void recall();

  /// If this is true, the thread must run the engine and then call `give_back`. It is false while a lease is held,
  /// since that must never depend on a thread that may have a low priority.
  bool borrow();
  bool is_recalled() const;

  /// The next caller may borrow it too if it is idle for the rest of the loan.
  void give_back(std::optional<core::Idle> idle);

 private:
  enum class State { closed, offered, borrowed };

  Transport& transport_;
  mutable std::mutex mutex_;
  std::condition_variable closed_;
  State state_ = State::closed;
  core::Instant end_;
  const core::LeaseState* lease_ = nullptr;
  bool is_recalled_ = false;
  bool was_borrowed_ = false;
};

}  // namespace redlock::detail
