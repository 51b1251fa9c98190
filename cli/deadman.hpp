#pragma once

#include <sys/types.h>

#include "clock.hpp"

namespace redlock::cli {

/// A dead man's switch: a second process, which kills the command's process group if redlock dies or stops
/// extending the deadline. Create it before any thread or connection.
class Deadman {
 public:
  Deadman();
  Deadman(const Deadman&) = delete;
  Deadman& operator=(const Deadman&) = delete;

  /// Kills the group, unless it was disarmed.
  ~Deadman();

  /// Sets the group to kill and the deadline. It is safe to call between fork and exec.
  void arm(pid_t group, Clock::time_point deadline) const;
  void disarm() const { arm(0, {}); }

 private:
  int socket_ = -1;
  pid_t pid_ = -1;
};

}  // namespace redlock::cli
