#include "watch.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <stop_token>
#include <thread>

#include "json.hpp"
#include "redlock/inspect.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

// Waits up to 200 ms for the reader of standard output to close it, and returns whether it did.
bool reader_has_gone() {
  constexpr int timeout_ms = 200;
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  return poll(&output, 1, timeout_ms) > 0;
}

}  // namespace

int watch(const Client& client, const Arguments& arguments) {
  std::stop_source stop;
  // Without this, `redlock watch | head -1` would go on until the next change made a write fail.
  const std::jthread lookout([&stop](const std::stop_token& ended) {
    while (!ended.stop_requested() && !reader_has_gone()) {
    }
    stop.request_stop();
  });
  constexpr int all_permits = 1000;
  int exit_status = 0;
  const Result<void> watched =
      watch_lock(client, arguments.name, all_permits, stop.get_token(), [&](const LockReport& report) {
        const auto now = std::chrono::system_clock::now();
        const std::string line = arguments.json ? change_json(report, now) : change_text(report, now);
        if (!stop.stop_requested() && !try_print(line)) {
          exit_status = errno == EPIPE ? 0 : fail_to_print();
          stop.request_stop();
        }
      });
  return watched ? exit_status : fail(watched.error());
}

}  // namespace redlock::cli
