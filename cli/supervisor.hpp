#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "deadman.hpp"
#include "hold_limit.hpp"
#include "job.hpp"
#include "redlock/lease.hpp"
#include "signals.hpp"
#include "terminal.hpp"

namespace redlock::cli {

/// If the lease is not renewed, the command gets SIGTERM `stop_margin` before the validity ends, and SIGKILL
/// `kill_after` later.
struct Timing {
  Millis ttl;
  Millis stop_margin;
  Millis kill_after;
};

/// Runs a command for no longer than a lease is valid, and relays signals and job control between it and the shell.
class Supervisor {
 public:
  struct Ending {
    int exit_status;
    bool ran;
    bool lost;
  };

  Supervisor(const std::vector<std::string>& command, const Lease& lease, const Timing& timing, const HoldLimit& limit,
             const Signals& signals, const Deadman& deadman, const Terminal& terminal);

  /// Returns once every process of the command's group has ended.
  Ending watch();

 private:
  Clock::time_point last_moment() const;
  void follow_lease();
  void on_loss();
  void on_stop(int signal);
  void resume();
  Clock::time_point next_check() const;

  const Lease& lease_;
  const Timing timing_;
  const HoldLimit& limit_;
  const Signals& signals_;
  const Deadman& deadman_;
  const Terminal& terminal_;
  const std::string program_;
  Clock::time_point kill_at_;
  Job job_;
  bool lost_ = false;
  bool killed_ = false;
  bool suspending_ = false;      ///< A SIGTSTP was passed on to the job.
  bool stopped_ = false;         ///< The job is stopped, and `resume` must continue it.
  bool wants_terminal_ = false;  ///< The job is stopped, and can continue only in the foreground.
};

}  // namespace redlock::cli
