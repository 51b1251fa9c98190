// Preloaded, it shifts a process's wall clock by the seconds that the file $CLOCK_SHIFT_FILE holds at that moment.
// With $CLOCK_SHIFT_IS_SUSPEND it shifts CLOCK_BOOTTIME too, as a suspend does.
// It makes raw system calls, so that it also works under jemalloc and the sanitizers.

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
  const char* const path = secure_getenv("CLOCK_SHIFT_FILE");
  const long file = path ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY) : -1;
  long seconds = 0;
  if (file >= 0) {
    std::array<char, 16> text{};
    syscall(SYS_read, file, text.data(), text.size());
    syscall(SYS_close, file);
    std::from_chars(text.begin(), text.end(), seconds);
  }
  return seconds;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  if (clock == CLOCK_REALTIME || (clock == CLOCK_BOOTTIME && secure_getenv("CLOCK_SHIFT_IS_SUSPEND"))) {
    now->tv_sec += shift();
  }
  return result;
}

extern "C" int gettimeofday(timeval* now, void* zone) noexcept {
  const auto result = static_cast<int>(syscall(SYS_gettimeofday, now, zone));
  now->tv_sec += shift();
  return result;
}

// Redis notes its start with this, so it lets a server boot in the past.
extern "C" time_t time(time_t* result) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (result) {
    *result = now.tv_sec;
  }
  return now.tv_sec;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
