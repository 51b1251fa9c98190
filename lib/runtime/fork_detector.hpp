#pragma once

#include <pthread.h>
#include <sys/types.h>
#include <unistd.h>

#include <atomic>

namespace redlock::detail {

/// Tells the process that made it from a child that has inherited it.
class ForkDetector {
 public:
  ForkDetector() { may_have_forked(); }  // The first call starts to watch for forks.

  bool is_in_child() const { return may_have_forked() && getpid() != process_; }

 private:
  // This spares a process that never forks a system call in every call and every `Lease::valid`. The flag is set before
  // the fork, since the host's own handler in the child may run ahead of ours.
  static bool may_have_forked() {
    static std::atomic<bool> forked = false;
    static const bool watching = pthread_atfork([] { forked = true; }, nullptr, nullptr) == 0;
    return forked || !watching;
  }

  const pid_t process_ = getpid();
};

}  // namespace redlock::detail
