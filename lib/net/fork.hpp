#pragma once

// A fork copies all of a process's memory, but only the thread that calls it.

#include <sys/types.h>

#include <cstdint>

namespace redlock::net {

/// Tells the process that made it from a child that has inherited it.
class ForkDetector {
 public:
  ForkDetector();

  bool is_in_child() const;

 private:
  const pid_t process_;
  const std::uint64_t ancestors_;  ///< A descendant can get the same pid, once the process has ended.
};

/// While one of these exists, a fork on another thread waits. OpenSSL, the resolver and the first use of a static
/// variable all take locks of the whole process. If a fork copied one as taken, the child's own client would hang.
///
/// They must not be nested. The fork's wait has a limit, so work that hangs cannot stop the program from forking.
class ForkDelay {
 public:
  /// A fork waits for these in order, so the I/O threads go on renewing while it waits for the slow ones.
  enum class Work { look_up, cryptography, io };

  explicit ForkDelay(Work work);
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();

 private:
  const Work work_;
};

}  // namespace redlock::net
