#include "base/assert.hpp"

#include <cstdio>
#include <cstdlib>

namespace redlock::core {

void assertion_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: redlock has a bug, since this is false: %s\n", file, line, condition);
  std::abort();
}

}  // namespace redlock::core
