#pragma once

#include <csignal>
#include <optional>

#include "clock.hpp"

namespace redlock::cli {

/// Blocks the signals that `run` and `acquire` act on, so that one loop takes them in turn. Create it before any
/// thread.
class Signals {
 public:
  Signals();

  /// Returns the next signal. Returns nothing at `deadline`, after `wake`, or when a child stops or ends. A
  /// suspend makes it return late, so only the `Deadman` may be relied on for a deadline.
  std::optional<int> wait_until(Clock::time_point deadline) const;

  /// Makes `wait_until` return. Any thread may call it.
  static void wake();

  /// Sends a signal to this process, or to its whole group, and unblocks it so that it has its default effect. If the
  /// signal stops the process, the call returns once the process is continued.
  static void raise_unblocked(int signal, bool with_group = false);

  /// Restores the original signal mask. A child calls it before it executes the command.
  void restore() const;

 private:
  sigset_t awaited_{};
  sigset_t original_{};
};

/// Waits while no command is running, so a signal suspends or interrupts redlock itself.
class Idler {
 public:
  explicit Idler(const Signals& signals) : signals_(signals) {}

  /// Returns after a signal or a wake-up, or at `until`.
  void idle(Clock::time_point until);

  std::optional<int> interrupted_by() const { return interrupted_by_; }

 private:
  const Signals& signals_;
  std::optional<int> interrupted_by_;
};

}  // namespace redlock::cli
