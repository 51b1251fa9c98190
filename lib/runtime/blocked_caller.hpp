#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

struct timespec;

namespace redlock::detail {

/// A thread that waits for one call. It lives on that thread's stack, and may go as soon as the call has ended.
///
/// Threads sleep on shared futexes, each with a bit of its own, so that one system call wakes up to 32. If they were
/// woken one by one, each would take the CPU from the I/O thread in turn.
class BlockedCaller {
 public:
  static constexpr std::size_t futexes = 32;

  /// Wakes all the threads that were added when it goes.
  class Wakeups {
   public:
    Wakeups() = default;
    Wakeups(const Wakeups&) = delete;
    Wakeups& operator=(const Wakeups&) = delete;
    ~Wakeups();

    void add(BlockedCaller& caller);

   private:
    std::array<std::uint32_t, futexes> bits_{};
  };

  BlockedCaller();

  bool has_ended() const { return state_ == State::ended; }
  void wait();

  /// Returns whether the call has ended.
  bool wait_for(std::chrono::nanoseconds span);

 private:
  enum class State { awake, asleep, ended };

  /// Returns false if the time has come.
  bool sleep(const timespec* until);

  const std::uint32_t place_;
  std::atomic<State> state_ = State::awake;
};

}  // namespace redlock::detail
