#include "take.hpp"

#include <future>
#include <stop_token>
#include <utility>

#include "obstacle.hpp"
#include "readiness.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;

std::future<Result<Lease>> start_acquire(const Client& client, const Arguments& arguments, LockOptions options) {
  const LockArguments& lock = arguments.lock;
  options.wait = lock.wait;
  options.fenced = !lock.shared && !lock.permits;
  options.payload = lock.payload;
  options.outage_wait = lock.outage_wait;
  std::promise<Result<Lease>> promise;
  std::future<Result<Lease>> future = promise.get_future();
  Callback<Result<Lease>> done = [promise = std::move(promise)](Result<Lease> lease) mutable {
    promise.set_value(std::move(lease));
    Signals::wake();
  };
  if (lock.permits) {
    client.async_acquire_permits(arguments.name, lock.count, *lock.permits, options, std::move(done));
  } else if (lock.shared) {
    client.async_acquire_shared(arguments.name, options, std::move(done));
  } else {
    client.async_acquire(arguments.name, options, std::move(done));
  }
  return future;
}

Result<Lease> wait_for_lease(const Client& client, const Arguments& arguments, Idler& idler, LockOptions options) {
  // This process is always a new client, so its first handshake must not use up --outage-wait for a single try.
  while (arguments.lock.wait == 0ms && arguments.lock.outage_wait && !idler.interrupted_by() &&
         quorum_is_connecting(client)) {
    idler.idle(Clock::now() + look_interval);
  }
  std::stop_source cancel;
  options.stop = cancel.get_token();
  std::future<Result<Lease>> lease = start_acquire(client, arguments, std::move(options));
  WaitNotes notes(client);
  while (!idler.interrupted_by() && lease.wait_for(0s) != std::future_status::ready) {
    idler.idle(arguments.lock.quiet ? Clock::now() + 1h : notes.update());
  }
  cancel.request_stop();
  return lease.get();
}

}  // namespace

Options options_for_taking(const Arguments& arguments) {
  Options options = arguments.options;
  if (!arguments.lock.quiet) {
    options.on_log = [](LogLevel /*level*/, std::string_view line) {
      if (line.starts_with("staying ")) {
        say(std::string(line) + ".");
      }
    };
  }
  return options;
}

tl::expected<Lease, int> take_lock(const Client& client, const Arguments& arguments, Idler& idler,
                                   LockOptions options) {
  Result<Lease> lease = wait_for_lease(client, arguments, idler, std::move(options));
  if (const std::optional<int> signal = idler.interrupted_by()) {
    return tl::unexpected(status::killed_by(*signal));
  }
  if (lease) {
    return std::move(*lease);
  }
  if (lease.error().code() != Errc::busy) {
    return tl::unexpected(fail(lease.error()));
  }
  if (!arguments.lock.quiet) {
    say(busy_text(lease.error()));
  }
  return tl::unexpected(arguments.lock.busy_status);
}

}  // namespace redlock::cli
