#pragma once

#include <chrono>
#include <csignal>
#include <optional>

namespace redlock::cli {

using Clock = std::chrono::steady_clock;

/// Blocks the signals that `run` acts on, so that one loop takes them in turn. Create it before any thread.
class Signals {
 public:
  Signals();

  /// The next signal, or nothing at `deadline` or after `wake`. A child that stops or ends also wakes it.
  std::optional<int> wait_until(Clock::time_point deadline) const;

  /// From any thread.
  static void wake();

  /// Lets a signal have its usual effect on this process, or on its whole group. After a stop, it returns once the
  /// process is continued.
  static void suffer(int signal, bool with_group = false);

  /// In a child, before it executes the command.
  void restore() const;

 private:
  sigset_t awaited_{};
  sigset_t original_{};
};

}  // namespace redlock::cli
