#include "supervisor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <stop_token>
#include <system_error>
#include <utility>

#include "text.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> environment_for(const Lease& lease) {
  std::vector<std::string> variables{"REDLOCK_NAME=" + lease.name()};
  if (const std::optional<std::int64_t> fence = lease.fence()) {
    variables.push_back(fmt::format("REDLOCK_FENCE={}", *fence));
  }
  if (!lease.permits().empty()) {
    variables.push_back(fmt::format("REDLOCK_PERMITS={}", fmt::join(lease.permits(), ",")));
  }
  // An outer `redlock run` may have set any of the three for its own lock.
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view variable(*entry);
    if (!variable.starts_with("REDLOCK_NAME=") && !variable.starts_with("REDLOCK_FENCE=") &&
        !variable.starts_with("REDLOCK_PERMITS=")) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

}  // namespace

Supervisor::Supervisor(const std::vector<std::string>& command, const Lease& lease, const Timing& timing,
                       const HoldLimit& limit, const Signals& signals, const Deadman& deadman, const Terminal& terminal)
    : lease_(lease),
      timing_(timing),
      limit_(limit),
      signals_(signals),
      deadman_(deadman),
      terminal_(terminal),
      program_(command.front()),
      kill_at_(last_moment()),
      job_(command, environment_for(lease), [this, foreground = terminal.is_ours_alone()] {
        // The child arms the dead man's switch itself, so that the command never runs without it. The child also checks
        // the deadline, because redlock may have been paused since the lock was granted.
        deadman_.arm(getpid(), kill_at_);
        if (Clock::now() >= kill_at_) {
          _exit(status::lost);
        }
        if (foreground) {
          terminal_.give_to(getpid());
        }
        signals_.restore();
      }) {}

Supervisor::Ending Supervisor::watch() {
  const std::stop_callback on_lost(lease_.lost(), Signals::wake);
  while (true) {
    const std::optional<int> stopped_by = job_.reap();
    if (!job_.running()) {
      break;
    }
    if (stopped_by && !lost_) {
      on_stop(*stopped_by);
    }
    follow_lease();
    resume();
    if (const std::optional<int> signal = signals_.wait_until(next_check())) {
      suspending_ = suspending_ || signal == SIGTSTP;
      stopped_ = stopped_ || std::exchange(wants_terminal_, false);
      job_.signal(*signal);
    }
  }
  deadman_.disarm();
  terminal_.take_from(job_.group());
  if (job_.start_error() != 0) {
    say(fmt::format("cannot run {}: {}", escaped(program_), std::generic_category().message(job_.start_error())));
  }
  return {.exit_status = job_.exit_status().value_or(0), .ran = job_.start_error() == 0, .lost = lost_};
}

// The latest time for SIGKILL is halfway between the one that `--kill-after` plans and the end of the lease's validity.
Clock::time_point Supervisor::last_moment() const {
  const Clock::time_point now = Clock::now();
  return now + lease_.remaining() - ((timing_.stop_margin - timing_.kill_after) / 2);
}

void Supervisor::follow_lease() {
  const Clock::time_point moment = last_moment();
  if (lease_.valid()) {
    kill_at_ = moment;
    deadman_.arm(job_.group(), kill_at_);
  } else if (!std::exchange(lost_, true)) {
    on_loss();
  }
  if (lost_ && !killed_ && Clock::now() >= kill_at_) {
    job_.signal(SIGKILL);
    killed_ = true;
  }
}

// The command is signalled before the message is printed, since finding the cause and writing it can block.
void Supervisor::on_loss() {
  const Clock::time_point now = Clock::now();
  kill_at_ = std::min(kill_at_, now + timing_.kill_after);
  deadman_.arm(job_.group(), kill_at_);
  job_.signal(now < kill_at_ ? SIGTERM : SIGKILL);
  job_.signal(SIGCONT);
  say(fmt::format("the lock {} {}, so {} is being stopped.", escaped(lease_.name()), limit_.describe_loss(),
                  escaped(program_)));
}

void Supervisor::on_stop(int signal) {
  const bool needs_terminal = signal == SIGTTIN || signal == SIGTTOU;
  if (needs_terminal && (terminal_.is_ours() || terminal_.belongs_to(job_.group()))) {
    wants_terminal_ = true;
    return;
  }
  // The shell watches redlock's process group and not the command's. So redlock stops too, or the shell would not
  // notice that its job has stopped.
  const bool by_terminal = terminal_.take_from(job_.group()) || needs_terminal;
  if (std::exchange(suspending_, false) || by_terminal) {
    Signals::raise_unblocked(SIGTSTP, by_terminal);
    (needs_terminal ? wants_terminal_ : stopped_) = true;
  }
}

void Supervisor::resume() {
  if (wants_terminal_ && (terminal_.is_ours() || terminal_.belongs_to(job_.group()))) {
    terminal_.give_to(job_.group());
    wants_terminal_ = false;
    stopped_ = true;
  }
  if (std::exchange(stopped_, false)) {
    if (terminal_.is_ours_alone()) {
      terminal_.give_to(job_.group());
    }
    job_.signal(SIGCONT);
  }
}

// The lease is checked several times per stop margin, so that even a late renewal moves the deadline of the dead man's
// switch before that deadline passes.
Clock::time_point Supervisor::next_check() const {
  const Clock::time_point tick = Clock::now() + std::clamp<Millis>(timing_.stop_margin / 4, 1ms, 250ms);
  return lost_ && !killed_ ? std::min(tick, kill_at_) : tick;
}

}  // namespace redlock::cli
