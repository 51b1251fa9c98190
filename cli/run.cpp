#include "run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <stop_token>

#include "hold_limit.hpp"
#include "redlock/client.hpp"
#include "redlock/inspect.hpp"
#include "supervisor.hpp"
#include "take.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;

Result<Timing> plan_timing(const Arguments& arguments) {
  const Millis ttl = arguments.lock.ttl.value_or(std::min<Millis>(30s, arguments.options.max_ttl));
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
      const Terminal& terminal, const HoldLimit& limit, const Client& client)
      : arguments_(arguments),
        timing_(timing),
        signals_(signals),
        deadman_(deadman),
        terminal_(terminal),
        limit_(limit),
        client_(client),
        idler_(signals) {}

  int perform() {
    tl::expected<Lease, int> lease =
        take_lock(client_, arguments_, idler_,
                  {.ttl = timing_.ttl, .max_hold = arguments_.run.max_hold, .stop_margin = timing_.stop_margin});
    if (!lease) {
      return lease.error();
    }
    const Clock::time_point granted = Clock::now();
    const Supervisor::Ending ending =
        Supervisor(arguments_.run.command, *lease, timing_, limit_, signals_, deadman_, terminal_).watch();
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

  // A node that restarts forgets the lock, and votes again after max_ttl. So redlock keeps renewing until the rest of
  // `--hold-at-least` fits into max_ttl, and then leaves the keys to expire on time. If a signal makes it leave sooner,
  // the keys get all of the rest, which then lasts as long as a quorum keeps its data.
  template <class Rest>
  void keep(Lease& lease, Rest rest) {
    const Millis max_ttl = arguments_.options.max_ttl;
    if (rest() > max_ttl && !arguments_.lock.quiet && isatty(STDERR_FILENO) == 1) {
      say(fmt::format("staying for {} to keep the lock", duration_text(rest() - max_ttl)));
    }
    const std::stop_callback on_lost(lease.lost(), Signals::wake);
    while (rest() > max_ttl && lease.valid() && !idler_.interrupted_by()) {
      idler_.idle(Clock::now() + std::min<Millis>(rest() - max_ttl, 1h));
    }
    Result<void> kept = lease.extend(std::clamp(rest(), timing_.ttl, max_ttl));
    if (kept) {
      // This removes the lease's records and leaves its keys to expire. Otherwise the next run would have to stay and
      // watch the records for a TTL. If the extension covers the rest, a failure costs only that delay.
      const Result<void> left = release_token_after(client_, lease.name(), lease.token(), std::max(rest(), 0ms));
      kept = rest() > max_ttl ? left : kept;
    }
    if (!kept) {
      say("the command has ended, but the lock may be free sooner than --hold-at-least asks: " +
          kept.error().message());
    }
    client_.close();
  }

  const Arguments& arguments_;
  const Timing& timing_;
  const Signals& signals_;
  const Deadman& deadman_;
  const Terminal& terminal_;
  const HoldLimit& limit_;
  const Client& client_;
  Idler idler_;
};

}  // namespace

int run(const Arguments& arguments) {
  const Signals signals;
  const Terminal terminal;
  const Result<int> exit_status = plan_timing(arguments).and_then([&](const Timing& timing) {
    const Deadman deadman;
    const HoldLimit limit(arguments.run.max_hold);
    return Client::open(limit.attach_to(options_for_taking(arguments))).map([&](const Client& client) {
      return Run(arguments, timing, signals, deadman, terminal, limit, client).perform();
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
