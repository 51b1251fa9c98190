#include "run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <stop_token>
#include <utility>

#include "readiness.hpp"
#include "redlock/client.hpp"
#include "redlock/inspect.hpp"
#include "supervisor.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;

Result<Timing> plan_timing(const Arguments& arguments) {
  const Millis ttl = arguments.run.ttl.value_or(std::min<Millis>(30s, arguments.options.max_ttl));
  const Millis kill_after = arguments.run.kill_after.value_or(ttl / 20);
  const Millis stop_margin = std::max(ttl / 10, kill_after + (ttl / 20));
  // The margin must leave at least a tenth of the TTL, or there would be no time to renew the lease.
  if (ttl > 0ms && stop_margin > ttl - (ttl / 10)) {
    return tl::unexpected(
        Error(Errc::invalid_argument, fmt::format("--kill-after {} does not fit into a TTL of {}, so the command could "
                                                  "outlive the lock. Make it at most 85% of --ttl.",
                                                  duration_text(kill_after), duration_text(ttl))));
  }
  return Timing{.ttl = ttl, .stop_margin = stop_margin, .kill_after = kill_after};
}

class Run {
 public:
  Run(const Arguments& arguments, const Timing& timing, const Signals& signals, const Deadman& deadman,
      const Terminal& terminal, const Client& client)
      : arguments_(arguments),
        timing_(timing),
        signals_(signals),
        deadman_(deadman),
        terminal_(terminal),
        client_(client) {}

  int perform() {
    Result<Lease> lease = acquire();
    if (interrupted_by_) {
      return status::killed_by(*interrupted_by_);
    }
    if (!lease) {
      return refuse(lease.error());
    }
    const Clock::time_point granted = Clock::now();
    const Supervisor::Ending ending =
        Supervisor(arguments_.run.command, *lease, timing_, signals_, deadman_, terminal_).watch();
    if (ending.lost) {
      return status::lost;
    }
    const Millis hold = arguments_.run.hold_at_least.value_or(0ms);
    if (ending.ran && lease->valid() && Clock::now() - granted < hold) {
      keep(*lease, [=] { return hold - std::chrono::floor<Millis>(Clock::now() - granted); });
      return ending.exit_status;
    }
    return release(*lease) ? ending.exit_status : status::lost;
  }

 private:
  // Waits for a signal, a wake-up or `until`. No command is running, so a signal suspends or interrupts redlock itself.
  void idle(Clock::time_point until) {
    const std::optional<int> signal = signals_.wait_until(until);
    if (signal == SIGTSTP) {
      Signals::raise_unblocked(SIGTSTP);
    } else if (signal && signal != SIGWINCH) {
      interrupted_by_ = signal;
    }
  }

  std::future<Result<Lease>> start_acquire(std::stop_token stop) const {
    const RunArguments& run = arguments_.run;
    const LockOptions options{.ttl = timing_.ttl,
                              .wait = run.wait,
                              .fenced = !run.shared && !run.permits,
                              .stop_margin = timing_.stop_margin,
                              .stop = std::move(stop)};
    std::promise<Result<Lease>> promise;
    std::future<Result<Lease>> future = promise.get_future();
    Callback<Result<Lease>> done = [promise = std::move(promise)](Result<Lease> lease) mutable {
      promise.set_value(std::move(lease));
      Signals::wake();
    };
    if (run.permits) {
      client_.async_acquire_permit(arguments_.name, *run.permits, options, std::move(done));
    } else if (run.shared) {
      client_.async_acquire_shared(arguments_.name, options, std::move(done));
    } else {
      client_.async_acquire(arguments_.name, options, std::move(done));
    }
    return future;
  }

  Result<Lease> acquire() {
    // Even a single try needs connections.
    while (arguments_.run.wait == 0ms && !interrupted_by_ && quorum_is_connecting(client_)) {
      idle(Clock::now() + look_interval);
    }
    std::stop_source cancel;  // NOLINT(misc-const-correctness): `request_stop` is not const in the standard.
    std::future<Result<Lease>> lease = start_acquire(cancel.get_token());
    const Clock::time_point explain_at = Clock::now() + 1s;
    bool explained = isatty(STDERR_FILENO) == 0;
    while (!interrupted_by_ && lease.wait_for(0s) != std::future_status::ready) {
      if (!explained && Clock::now() >= explain_at) {
        explained = true;
        explain_wait();
      }
      idle(explained ? Clock::now() + 1h : explain_at);
    }
    cancel.request_stop();
    return lease.get();
  }

  void explain_wait() const {
    async_inspect(client_, arguments_.name, [](const Result<LockReport>& report) {
      if (report) {
        say(fmt::format("waiting for {}, which is {}", escaped(report->name), summary_text(*report)));
      }
    });
  }

  int refuse(const Error& error) const {
    if (error.code() != Errc::busy) {
      return fail(error);
    }
    // `-E 0` says that a busy lock is routine, so nothing is printed: cron would mail any output.
    if (arguments_.run.busy_status != 0) {
      say(error.message());
    }
    return arguments_.run.busy_status;
  }

  // Returns whether the lock was held to the end.
  static bool release(Lease& lease) {
    const Result<void> released = lease.release();
    if (!released && released.error().code() == Errc::lost) {
      say(fmt::format("the lock {} was lost, so another may have run meanwhile.", escaped(lease.name())));
      return false;
    }
    if (!released) {
      say("the lock is left to expire: " + released.error().message());
    }
    return true;
  }

  // No key may last longer than max_ttl, or a restarted node could vote while the lock that it forgot is still
  // held. So redlock keeps renewing until the rest of `--hold-at-least` fits into max_ttl, and then leaves the keys to
  // expire on time.
  template <class Rest>
  void keep(Lease& lease, Rest rest) {
    const Millis max_ttl = arguments_.options.max_ttl;
    if (rest() > max_ttl && isatty(STDERR_FILENO) == 1) {
      say(fmt::format("staying for {} to keep the lock", duration_text(rest() - max_ttl)));
    }
    const std::stop_callback on_lost(lease.lost(), Signals::wake);
    while (rest() > max_ttl && lease.valid() && !interrupted_by_) {
      idle(Clock::now() + std::min<Millis>(rest() - max_ttl, 1h));
    }
    const auto fitting_rest = [&] { return std::clamp<Millis>(rest(), 0ms, max_ttl); };
    const Millis last_ttl = fitting_rest();
    const Result<void> kept = lease.extend(std::max(last_ttl, timing_.ttl));
    if (!kept) {
      say("the command has ended, but the lock may be free sooner than --hold-at-least asks: " +
          kept.error().message());
    } else if (last_ttl < timing_.ttl || arguments_.options.expiry == Expiry::watched) {
      // This also removes the records, which the next run would not stay to watch.
      // If this fails, the lock only lasts longer.
      static_cast<void>(release_token(client_, lease.name(), lease.token(), fitting_rest()));
    }
    client_.close();
  }

  const Arguments& arguments_;
  const Timing& timing_;
  const Signals& signals_;
  const Deadman& deadman_;
  const Terminal& terminal_;
  const Client& client_;
  std::optional<int> interrupted_by_;
};

}  // namespace

int run(const Arguments& arguments) {
  const Signals signals;
  const Terminal terminal;
  const Result<int> exit_status = plan_timing(arguments).and_then([&](const Timing& timing) {
    const Deadman deadman;
    return Client::open(arguments.options).map([&](const Client& client) {
      return Run(arguments, timing, signals, deadman, terminal, client).perform();
    });
  });
  if (!exit_status) {
    return fail(exit_status.error());
  }
  // After Ctrl-C, a shell breaks off its loop or script only if the process died of the signal.
  if (*exit_status == status::killed_by(SIGINT) && terminal.is_ours()) {
    Signals::raise_unblocked(SIGINT);
  }
  return *exit_status;
}

}  // namespace redlock::cli
