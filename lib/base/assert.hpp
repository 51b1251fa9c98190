#pragma once

#include <cstdio>
#include <cstdlib>

/// Stops the process if an invariant is broken. The CMake option REDLOCK_ASSERTS turns it on, as the tests do.
#define REDLOCK_ASSERT(condition)                  \
  (!::redlock::core::asserts_are_on || (condition) \
       ? void()                                    \
       : ::redlock::core::assertion_failed(#condition, __FILE__, __LINE__))

namespace redlock::core {

#ifdef REDLOCK_ASSERTS
inline constexpr bool asserts_are_on = true;
#else
inline constexpr bool asserts_are_on = false;
#endif

[[noreturn, gnu::cold, gnu::noinline]] inline void assertion_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: redlock has a bug, since this is false: %s\n", file, line, condition);
  std::abort();
}

}  // namespace redlock::core
