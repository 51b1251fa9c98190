#include "runtime/blocked_caller.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

namespace redlock::detail {
namespace {

constexpr std::uint32_t bits_per_futex = 32;

// Each counts its wake-ups. They outlast every caller, so waking touches nothing that may have gone.
std::atomic<std::uint32_t>& futex_at(std::size_t index) {
  static std::array<std::atomic<std::uint32_t>, BlockedCaller::futexes> counts;
  return counts[index];
}

// Two threads that come to share a place only wake each other in vain.
std::uint32_t place_of_this_thread() {
  static std::atomic<std::uint32_t> threads = 0;
  thread_local const std::uint32_t place = threads++ % (BlockedCaller::futexes * bits_per_futex);
  return place;
}

}  // namespace

void BlockedCaller::Wakeups::add(BlockedCaller& caller) {
  const std::uint32_t place = caller.place_;
  if (caller.state_.exchange(State::ended) == State::asleep) {
    bits_[place / bits_per_futex] |= 1U << (place % bits_per_futex);
  }
}

BlockedCaller::Wakeups::~Wakeups() {
  for (std::size_t index = 0; index < futexes; ++index) {
    if (bits_[index] != 0) {
      ++futex_at(index);
      syscall(SYS_futex, &futex_at(index), FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, nullptr, nullptr, bits_[index]);
    }
  }
}

BlockedCaller::BlockedCaller() : place_(place_of_this_thread()) {}

void BlockedCaller::wait() {
  while (!has_ended()) {
    sleep(nullptr);
  }
}

bool BlockedCaller::wait_for(std::chrono::nanoseconds span) {
  const std::chrono::nanoseconds end = std::chrono::steady_clock::now().time_since_epoch() + span;
  const timespec until{.tv_sec = end / std::chrono::seconds(1), .tv_nsec = (end % std::chrono::seconds(1)).count()};
  while (span.count() > 0 && !has_ended() && sleep(&until)) {
  }
  return has_ended();
}

// The count is read before the state. So a wake-up that comes after that changes it, and the kernel does not sleep.
bool BlockedCaller::sleep(const timespec* until) {
  std::atomic<std::uint32_t>& futex = futex_at(place_ / bits_per_futex);
  const std::uint32_t count = futex;
  State before = State::awake;
  state_.compare_exchange_strong(before, State::asleep);
  const std::uint32_t bit = 1U << (place_ % bits_per_futex);
  return before == State::ended ||
         syscall(SYS_futex, &futex, FUTEX_WAIT_BITSET_PRIVATE, count, until, nullptr, bit) == 0 || errno != ETIMEDOUT;
}

}  // namespace redlock::detail
