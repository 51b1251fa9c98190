#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "deadman.hpp"
#include "job.hpp"
#include "redlock/lease.hpp"
#include "signals.hpp"
#include "terminal.hpp"

namespace redlock::cli {

/// How a lease's last moments are spent. SIGTERM goes out `stop_margin` before its validity ends.
struct Timing {
  Millis ttl;
  Millis stop_margin;
  Millis kill_after;
};

/// Runs a command for no longer than a lease is valid, and stands between it and the shell.
class Supervisor {
 public:
  struct Ending {
    int exit_status;
    bool ran;
    bool lost;
  };

  Supervisor(const std::vector<std::string>& command, const Lease& lease, const Timing& timing, const Signals& signals,
             const Deadman& deadman, const Terminal& terminal);

  /// Returns once every process of the command's group has ended.
  Ending watch();

 private:
  Clock::time_point last_moment() const;
  void follow_lease();
  void on_loss();
  void on_stop(int signal);
  void resume();
  Clock::time_point next_look() const;

  const Lease& lease_;
  const Timing timing_;
  const Signals& signals_;
  const Deadman& deadman_;
  const Terminal& terminal_;
  const std::string program_;
  Clock::time_point kill_at_;
  Job job_;
  bool lost_ = false;
  bool killed_ = false;
  bool suspending_ = false;      ///< We have passed on a SIGTSTP.
  bool stopped_ = false;         ///< It is ours to continue the job.
  bool wants_terminal_ = false;  ///< It is stopped, and can only go on in the foreground.
};

}  // namespace redlock::cli
