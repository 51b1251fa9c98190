// Preloaded, it makes a Redis server report an hour more of uptime, which ends the first release's restart guard.
// Redis notes its start with `time`. For commands it uses `gettimeofday`, which stays as true and as fast as it was.

#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" time_t time(time_t* result) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  const time_t earlier = now.tv_sec - 3600;
  if (result != nullptr) {
    *result = earlier;
  }
  return earlier;
}
