#include "testing/virtual_time.hpp"

#include <algorithm>
#include <utility>

namespace redlock::testing {

VirtualTime::Lock VirtualTime::lock_when_idle() {
  Lock held = lock();
  changed_.wait(held, [this] { return !running_ && waiting_.empty(); });
  return held;
}

void VirtualTime::leave(IoThread& thread) {
  std::erase(threads_, &thread);
  std::erase(waiting_, &thread);
  if (running_ == &thread) {
    running_ = nullptr;
  }
  changed_.notify_all();
}

void VirtualTime::wake(IoThread& thread) {
  if (std::ranges::count(threads_, &thread) > 0 && std::ranges::count(waiting_, &thread) == 0) {
    waiting_.push_back(&thread);
    changed_.notify_all();
  }
}

void VirtualTime::post(IoThread& thread, Input input) {
  thread.inputs.push_back(std::move(input));
  wake(thread);
}

void VirtualTime::wait_for_turn(Lock& lock, IoThread& thread, core::Instant deadline) {
  thread.deadline = deadline;
  if (deadline <= now()) {
    wake(thread);
  }
  if (running_ == &thread) {
    running_ = nullptr;
    changed_.notify_all();
  }
  changed_.wait(lock, [&] { return !running_ && !waiting_.empty() && waiting_.front() == &thread; });
  waiting_.pop_front();
  running_ = &thread;
  ++taken_;
}

core::Instant VirtualTime::next_deadline() const {
  core::Instant next = core::never;
  for (const IoThread* const thread : threads_) {
    next = std::min(next, thread->deadline);
  }
  return next;
}

void VirtualTime::move_clock(core::Instant to) {
  now_ = std::max(now(), to);
  for (IoThread* const thread : threads_) {
    if (thread->deadline <= now()) {
      wake(*thread);
    }
  }
}

}  // namespace redlock::testing
