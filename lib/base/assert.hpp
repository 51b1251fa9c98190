#pragma once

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

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace redlock::core
