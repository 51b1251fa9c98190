#pragma once

// Says what stands between a caller and its lock. All of it is best effort, and none of it affects the acquire.

#include <string>

#include "clock.hpp"
#include "redlock/inspect.hpp"

namespace redlock::cli {

/// Says why a caller waits: after a second, and then whenever the reason has changed, but at most once a second.
/// It goes by what the caller's own claims have been told, so it costs the nodes nothing.
class WaitNotes {
 public:
  explicit WaitNotes(const Client& client);

  /// Says what is due, and returns when to call it again.
  Clock::time_point update();

 private:
  void look();
  void note_outage(const Stats& stats);
  void note_holder(const Contention& wait);

  /// Prints `message` if `reason` has changed. So `reason` must leave out what changes by itself, such as time left.
  void note(const std::string& reason, const std::string& message);

  const Client& client_;
  Clock::time_point next_look_;
  std::string last_reason_;
  bool saw_no_holder_ = false;
};

/// The message of a `busy` error, with what else is known of the holder.
std::string busy_text(const Error& busy);

}  // namespace redlock::cli
