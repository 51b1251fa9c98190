#pragma once

#include <csignal>
#include <stop_token>
#include <thread>

namespace example {

/// Fires on SIGINT or SIGTERM. Call it before starting a thread, since only later threads inherit the blocked signals.
inline std::stop_token stop_on_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::stop_source shutdown;
  std::thread([signals, source = shutdown]() mutable {
    int number = 0;
    sigwait(&signals, &number);
    source.request_stop();
  }).detach();
  return shutdown.get_token();
}

}  // namespace example
