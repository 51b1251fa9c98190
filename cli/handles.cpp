#include "handles.hpp"

#include <unistd.h>

#include <array>

#include "json.hpp"
#include "signals.hpp"
#include "take.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

// The limit on a handle read from standard input. It is above the largest valid handle, and stops an endless stream.
constexpr std::size_t max_handle_bytes = 16 << 20;

int take_and_print(const Client& client, const Arguments& arguments, Idler idler) {
  tl::expected<Lease, int> lease = take_lock(client, arguments, idler, {.ttl = arguments.lock.ttl});
  if (!lease) {
    return lease.error();
  }
  const Result<std::string> handle = lease->detach();
  if (!handle) {
    return fail(handle.error());
  }
  const int exit_status = print(arguments.json ? handle_json(lease->name(), *handle, lease->fence()) : *handle + "\n");
  if (exit_status != 0) {
    // The handle could not be printed, so nobody else could free the lock.
    const Result<std::string> released = release_handle(client, *handle);
    say(released ? "the lock was released again." : "the lock is left to expire: " + released.error().message());
  }
  return exit_status;
}

}  // namespace

int acquire_handle(const Arguments& arguments) {
  const Signals signals;
  const Result<int> exit_status = Client::open(options_for_taking(arguments)).map([&](const Client& client) {
    return take_and_print(client, arguments, Idler(signals));
  });
  // After Ctrl-C, a shell breaks off its script only if the process died of the signal.
  if (exit_status == status::killed_by(SIGINT)) {
    Signals::raise_unblocked(SIGINT);
  }
  return exit_status ? *exit_status : fail(exit_status.error());
}

int renew_handle(const Client& client, const Arguments& arguments) {
  const Result<Millis> validity = client.renew(read_handle(arguments.handle.value()), {.ttl = arguments.lock.ttl});
  if (!validity) {
    return fail(validity.error());
  }
  return print_report(arguments.json ? renewal_json(*validity) : "Renewed for " + duration_text(*validity) + ".\n");
}

std::string read_handle(const std::string& argument) {
  if (argument != "-") {
    return argument;
  }
  std::string handle;
  std::array<char, 4096> bytes{};
  for (int size = 1; size > 0 && handle.size() < max_handle_bytes;) {
    size = checked(static_cast<int>(read(STDIN_FILENO, bytes.data(), bytes.size())), "cannot read standard input");
    handle.append(bytes.data(), static_cast<std::size_t>(size));
  }
  return handle;
}

Result<std::string> release_handle(const Client& client, const std::string& handle) {
  return client.adopt(handle).and_then([](Lease lease) { return lease.release().map([&] { return lease.name(); }); });
}

}  // namespace redlock::cli
