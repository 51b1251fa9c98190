#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "engine/engine.hpp"

namespace redlock::testing {

/// Something that a node did, for a client's engine to hear.
using Input = std::function<void(core::Engine&, core::Instant)>;

/// A client's I/O thread, as `VirtualTime` sees it.
struct IoThread {
  std::string channel{};
  std::vector<Input> inputs{};
  core::Instant deadline = core::never;
};

/// A virtual clock, and the I/O threads that run by it. They run one at a time, in the order in which they got work,
/// so calls take effect in the order in which a test made them, whichever clients they went to.
///
/// The caller of any function but `now`, `lock` and `lock_when_idle` must hold the lock.
class VirtualTime {
 public:
  using Lock = std::unique_lock<std::mutex>;

  static constexpr core::Instant origin{std::chrono::hours(1)};

  core::Instant now() const { return now_; }

  Lock lock() { return Lock(mutex_); }

  /// Waits until no thread has anything left to do at this time.
  Lock lock_when_idle();

  const std::vector<IoThread*>& threads() const { return threads_; }
  void join(IoThread& thread) { threads_.push_back(&thread); }
  void leave(IoThread& thread);

  void wake(IoThread& thread);
  void post(IoThread& thread, Input input);

  /// Ends the thread's turn, and blocks until its next.
  void wait_for_turn(Lock& lock, IoThread& thread, core::Instant deadline);

  /// How many turns the threads have taken in all.
  std::uint64_t taken() const { return taken_; }
  core::Instant next_deadline() const;

  /// Never moves the clock back.
  void move_clock(core::Instant to);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<core::Instant> now_ = origin;
  std::vector<IoThread*> threads_;
  std::deque<IoThread*> waiting_;
  IoThread* running_ = nullptr;
  std::uint64_t taken_ = 0;
};

}  // namespace redlock::testing
