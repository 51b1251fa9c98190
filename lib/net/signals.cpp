#include "net/signals.hpp"

#include <pthread.h>

#include <utility>

namespace redlock::net {

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPROF}) {
    sigdelset(&blocked, own);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

std::thread start_thread_without_signals(std::function<void()> body) {
  // A thread inherits its creator's mask, so there is no moment at which it could take a signal.
  const SignalsBlocked signals_blocked;
  return std::thread(std::move(body));
}

}  // namespace redlock::net
