#pragma once

// Says what stands between a caller and its lock. All of it is best effort, and none of it affects the acquire.

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "arguments.hpp"
#include "clock.hpp"
#include "redlock/inspect.hpp"

namespace redlock::cli {

/// Follows the holders that are in a caller's way. Unlike `inspect`, it waits for no more than a quorum of nodes.
class Rivals {
 public:
  Rivals(const Client& client, const Arguments& arguments);
  Rivals(const Rivals&) = delete;
  Rivals& operator=(const Rivals&) = delete;
  ~Rivals();

  /// Returns nothing if the first report does not come within `patience`.
  std::optional<LockReport> latest(Millis patience = {}) const;

 private:
  struct Mailbox {
    std::mutex mutex;
    std::condition_variable filled;
    std::optional<LockReport> report;
  };

  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::stop_source stop_;
};

/// Says why a caller waits: after a second, and then whenever the reason has changed, but at most once a second.
class WaitNotes {
 public:
  WaitNotes(const Client& client, const Arguments& arguments);

  /// Says what is due, and returns when to call it again.
  Clock::time_point update();

 private:
  Millis look();
  void note_outage(const Stats& stats);
  void note_rivals(const LockReport& report);

  /// Prints `message` if `reason` has changed. So `reason` must leave out what changes by itself, such as time left.
  void note(const std::string& reason, const std::string& message);

  const Client& client_;
  const Arguments& arguments_;
  Clock::time_point next_look_;
  std::optional<Rivals> rivals_;
  std::string last_reason_;
  bool saw_no_holder_ = false;
};

/// The message of a `busy` error, with the holder if the nodes name one soon enough.
std::string busy_text(const Client& client, const Arguments& arguments, const Error& busy);

}  // namespace redlock::cli
