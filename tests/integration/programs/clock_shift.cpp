// Preloaded into a process, this moves its wall clock by the seconds written in $CLOCK_SHIFT_FILE.
// It makes raw system calls only, since allocators and sanitizers read the clock before they are ready themselves.

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <ctime>

namespace {

long shift() {
  const char* const path = std::getenv("CLOCK_SHIFT_FILE");  // NOLINT(concurrency-mt-unsafe)
  const long file = path ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC) : -1;
  long seconds = 0;
  if (file >= 0) {
    std::array<char, 24> text{};
    syscall(SYS_read, file, text.data(), text.size());
    syscall(SYS_close, file);
    std::from_chars(text.data(), text.data() + text.size(), seconds);
  }
  return seconds;
}

timespec wall_clock() {
  timespec now{};
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
  now.tv_sec += shift();
  return now;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  if (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE) {
    return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  }
  *now = wall_clock();
  return 0;
}

extern "C" int gettimeofday(timeval* now, void* /*zone*/) noexcept {
  const timespec exact = wall_clock();
  *now = {.tv_sec = exact.tv_sec, .tv_usec = exact.tv_nsec / 1000};
  return 0;
}

extern "C" time_t time(time_t* now) noexcept {
  const time_t seconds = wall_clock().tv_sec;
  if (now) {
    *now = seconds;
  }
  return seconds;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
