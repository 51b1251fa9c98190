#pragma once

#include <chrono>
#include <ctime>

namespace redlock::cli {

/// The clock that leases run on. Unlike `steady_clock`, it goes on while the machine is suspended.
struct Clock {
  using duration = std::chrono::nanoseconds;
  using time_point = std::chrono::time_point<Clock, duration>;

  static constexpr clockid_t id = CLOCK_BOOTTIME;

  static time_point now() {
    timespec time{};
    clock_gettime(id, &time);
    return time_point(std::chrono::seconds(time.tv_sec) + duration(time.tv_nsec));
  }
};

inline timespec to_timespec(Clock::duration span) {
  constexpr std::chrono::seconds second(1);
  return {.tv_sec = span / second, .tv_nsec = (span % second).count()};
}

}  // namespace redlock::cli
