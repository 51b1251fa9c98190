#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

namespace redlock::net {

/// The thread takes no asynchronous signal, SIGPIPE included. It inherits its creator's mask, so the signals are
/// blocked here while it starts, which leaves no moment at which it could take one.
inline std::thread start_thread_without_signals(std::function<void()> body) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPROF}) {
    sigdelset(&blocked, own);
  }
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<const sigset_t, decltype(restore)> restorer(&before, restore);
  return std::thread(std::move(body));
}

}  // namespace redlock::net
