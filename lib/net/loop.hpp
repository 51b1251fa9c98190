#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "net/descriptor.hpp"

struct event;
struct event_base;

namespace redlock::net {

/// The time since boot. Unlike the steady clock it counts a suspend, during which keys go on expiring.
std::chrono::nanoseconds now();

/// A libevent loop. It, and all that is built on it, belongs to one thread.
class Loop {
 public:
  Loop();

  /// Blocks until something is ready, and runs its callbacks.
  void run_once();

  /// For one callback at a time to read into. It is larger than any TLS record, so
  /// that none is left half read.
  std::span<char> buffer() { return buffer_; }

 private:
  friend class IoEvent;
  std::unique_ptr<event_base, void (*)(event_base*)> base_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{32} << 10);
};

/// Calls back while a descriptor is ready. With a descriptor of -1 it calls back only when it is triggered. The
/// callback may destroy the event.
class IoEvent {
 public:
  enum class For { reading, writing, each_write_to_it };

  IoEvent(Loop& loop, int fd, For what, std::function<void()> callback);
  IoEvent(const IoEvent&) = delete;
  IoEvent& operator=(const IoEvent&) = delete;
  ~IoEvent() = default;

  void enable(bool enabled);
  bool enabled() const { return enabled_; }

  /// Calls back in the loop's next run, whether the descriptor is ready or not.
  void trigger();

 private:
  std::function<void()> callback_;
  std::unique_ptr<event, void (*)(event*)> event_;
  bool enabled_ = false;
};

/// Ends a loop's wait at a time on the clock of `now()`. libevent's own timers stand still during a suspend.
class Timer {
 public:
  explicit Timer(Loop& loop);

  /// Makes no system call if the timer is due to expire by then anyway.
  void set_no_later_than(std::chrono::nanoseconds at);

 private:
  std::chrono::nanoseconds at_ = std::chrono::nanoseconds::max();
  Descriptor timer_;
  IoEvent ready_;
};

/// Lets any thread end a loop's wait.
class Wakeup {
 public:
  Wakeup();
  void signal() const;

  /// Watch this with an `IoEvent` in the mode `For::each_write_to_it`, so that it never has to be read.
  int fd() const { return event_.get(); }

 private:
  Descriptor event_;
};

}  // namespace redlock::net
