#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace redlock::net {

/// While it lives, its thread takes no asynchronous signal, SIGPIPE included.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t before_{};
};

std::thread start_thread_without_signals(std::function<void()> body);

}  // namespace redlock::net
