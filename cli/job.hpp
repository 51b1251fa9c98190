#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace redlock::cli {

/// The command and all that it starts: one process group.
class Job {
 public:
  /// `prepare` runs in the child before it executes the command, and may only make calls that are safe after a fork.
  Job(std::vector<std::string> command, std::vector<std::string> environment, const std::function<void()>& prepare);

  /// Why the command could not be executed, as an `errno`, or zero.
  int start_error() const { return start_error_; }

  pid_t group() const { return leader_; }
  void signal(int number) const;

  /// Collects the processes that have ended. Returns the signal that has stopped one since the last call, if any.
  std::optional<int> reap();

  /// Whether any process of the group is left, as of the last `reap`.
  bool running() const;

  /// The command's own exit status, or 128 plus its signal.
  std::optional<int> exit_status() const { return exit_status_; }

 private:
  pid_t leader_ = -1;
  int start_error_ = 0;
  std::optional<int> exit_status_;
};

}  // namespace redlock::cli
