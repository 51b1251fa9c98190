#pragma once

#include <semaphore.h>

#include <chrono>
#include <ctime>

namespace redlock::detail {

/// A thread that waits for one call. It lives on that thread's stack, so it needs a semaphore that may be destroyed
/// as soon as the wait is over. POSIX promises that, and `std::binary_semaphore` does not.
class BlockedCaller {
 public:
  BlockedCaller() { sem_init(&ended_, 0, 0); }
  BlockedCaller(const BlockedCaller&) = delete;
  BlockedCaller& operator=(const BlockedCaller&) = delete;
  ~BlockedCaller() { sem_destroy(&ended_); }

  void wake() { sem_post(&ended_); }

  void wait() {
    while (!is_awake_) {
      is_awake_ = sem_wait(&ended_) == 0;
    }
  }

  /// Returns whether the call has ended.
  bool wait_for(std::chrono::nanoseconds span) {
    const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() + span;
    const timespec until{.tv_sec = end / std::chrono::seconds(1), .tv_nsec = (end % std::chrono::seconds(1)).count()};
    return is_awake_ = is_awake_ || (span.count() > 0 ? sem_timedwait(&ended_, &until) : sem_trywait(&ended_)) == 0;
  }

 private:
  sem_t ended_{};
  bool is_awake_ = false;
};

}  // namespace redlock::detail
