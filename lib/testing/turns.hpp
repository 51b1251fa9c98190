#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "protocol/engine.hpp"

namespace redlock::testing {

/// Something that a node did, for a client's engine to hear.
using Letter = std::function<void(protocol::Engine&, protocol::Instant)>;

/// A client's I/O thread, as `Turns` sees it.
struct Seat {
  std::string channel{};
  std::vector<Letter> mail{};
  protocol::Instant deadline = protocol::never;
};

/// A virtual clock, and the I/O threads that run by it. They run one at a time, in the order in which they got work,
/// so calls take effect in the order in which a test made them, whichever clients they went to.
///
/// All but `now` and the two ways to lock need the lock.
class Turns {
 public:
  using Lock = std::unique_lock<std::mutex>;

  static constexpr protocol::Instant origin{std::chrono::hours(1)};

  protocol::Instant now() const { return now_; }

  Lock lock() { return Lock(mutex_); }

  /// Waits until no thread has anything left to do at this time.
  Lock lock_when_idle();

  const std::vector<Seat*>& seats() const { return seats_; }
  void join(Seat& seat) { seats_.push_back(&seat); }
  void leave(Seat& seat);

  void wake(Seat& seat);
  void post(Seat& seat, Letter letter);

  /// Ends the seat's turn, and blocks until its next.
  void wait_for_turn(Lock& lock, Seat& seat, protocol::Instant deadline);

  std::uint64_t taken() const { return taken_; }
  protocol::Instant next_deadline() const;

  /// Never moves the clock back.
  void move_clock(protocol::Instant to);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<protocol::Instant> now_ = origin;
  std::vector<Seat*> seats_;
  std::deque<Seat*> waiting_;
  Seat* running_ = nullptr;
  std::uint64_t taken_ = 0;
};

}  // namespace redlock::testing
