#pragma once

#include <condition_variable>
#include <mutex>

#include "runtime/transport.hpp"

namespace redlock::detail {

/// Decides who runs the engine. While the client has nothing to do, the I/O thread can step aside for a short time. A
/// caller that would block may then send its own command and read its own answers, which saves two thread switches.
class Loan {
 public:
  explicit Loan(Transport& transport) : transport_(transport) {}

  // For the I/O thread.

  /// Call it before the inbox is emptied.
  void forget_recalls();

  /// Lets callers borrow the engine until `end`, or until a recall. It returns when this thread has the engine again,
  /// and says whether anyone has borrowed it.
  bool offer(core::Instant end);

  // For other threads.

  /// The inbox has something for the I/O thread.
  void recall();

  /// If this is true, the thread must run the engine and then call `give_back`.
  bool borrow();
  bool is_recalled() const;

  /// The next caller may borrow it too if the loan ends by `free_until`.
  void give_back(core::Instant free_until);

 private:
  enum class State { closed, offered, borrowed };

  Transport& transport_;
  mutable std::mutex mutex_;
  std::condition_variable closed_;
  State state_ = State::closed;
  core::Instant end_;
  bool is_recalled_ = false;
  bool was_borrowed_ = false;
};

}  // namespace redlock::detail
