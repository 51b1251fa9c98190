#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace redlock::support {

#ifdef __SANITIZE_THREAD__
constexpr bool threads_work_after_fork = false;
#elif defined(__has_feature)
constexpr bool threads_work_after_fork = !__has_feature(thread_sanitizer);
#else
constexpr bool threads_work_after_fork = true;
#endif

template <class Body>
bool passes_in_a_forked_child(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    body();
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace redlock::support
