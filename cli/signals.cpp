#include "signals.hpp"

#include <unistd.h>

#include <algorithm>

namespace redlock::cli {

Signals::Signals() {
  // If SIGCHLD were ignored, the kernel would discard the command's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&awaited_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGWINCH}) {
    struct sigaction action{};
    // A signal that nohup or a shell has set to be ignored stays ignored.
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      sigaddset(&awaited_, signal);
    }
  }
  // These signals would kill or stop redlock, and so end the renewals, when it writes to a closed pipe or uses a
  // terminal that belongs to the command.
  sigset_t blocked = awaited_;
  for (const int signal : {SIGPIPE, SIGTTIN, SIGTTOU}) {
    sigaddset(&blocked, signal);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &original_);
}

std::optional<int> Signals::wait_until(Clock::time_point deadline) const {
  const timespec timeout = to_timespec(std::max(deadline - Clock::now(), Clock::duration::zero()));
  const int signal = sigtimedwait(&awaited_, nullptr, &timeout);
  return signal < 0 || signal == SIGCHLD ? std::nullopt : std::optional(signal);
}

void Signals::wake() { kill(getpid(), SIGCHLD); }

void Signals::raise_unblocked(int signal, bool with_group) {
  sigset_t only{};
  sigset_t before{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  kill(with_group ? 0 : getpid(), signal);
  pthread_sigmask(SIG_UNBLOCK, &only, &before);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Signals::restore() const { pthread_sigmask(SIG_SETMASK, &original_, nullptr); }

void Idler::idle(Clock::time_point until) {
  const std::optional<int> signal = signals_.wait_until(until);
  if (signal == SIGTSTP) {
    Signals::raise_unblocked(SIGTSTP);
  } else if (signal && signal != SIGWINCH) {
    interrupted_by_ = signal;
  }
}

}  // namespace redlock::cli
