// Preloaded, it stops a server's wall clock at the microseconds that the file $CLOCK_FILE holds at that moment.
// It makes raw system calls, since libfaketime's look-up of the real ones deadlocks with jemalloc.

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

timeval time_in_file() {
  const long file = syscall(SYS_openat, AT_FDCWD, secure_getenv("CLOCK_FILE"), O_RDONLY);
  std::array<char, 24> text{};
  syscall(SYS_read, file, text.data(), text.size());
  syscall(SYS_close, file);
  std::int64_t microseconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), microseconds);
  return {.tv_sec = microseconds / 1'000'000, .tv_usec = microseconds % 1'000'000};
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  if (clock != CLOCK_REALTIME) {
    return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  }
  const timeval set = time_in_file();
  *now = {.tv_sec = set.tv_sec, .tv_nsec = set.tv_usec * 1000};
  return 0;
}

extern "C" int gettimeofday(timeval* now, void* /*zone*/) noexcept {
  *now = time_in_file();
  return 0;
}

extern "C" time_t time(time_t* result) noexcept {
  const time_t now = time_in_file().tv_sec;
  if (result) {
    *result = now;
  }
  return now;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
