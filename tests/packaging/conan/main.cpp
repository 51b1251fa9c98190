// Conan's check of the package, which needs no server. Opening a client makes it link every dependency.

#include <redlock/redlock.h>

#include <redlock/redlock.hpp>

#ifdef WITH_TESTING
#include <redlock/testing.hpp>
#endif

int main() try {
#ifdef WITH_TESTING
  redlock::testing::FakeNodes nodes;
  const auto lease = nodes.open().acquire("name");
  if (!lease || nodes.open().acquire("name")) {
    return 1;
  }
#endif
  const bool needs_nodes = !redlock::Client::open({});
  return needs_nodes && redlock_text(redlock_version()).size > 0 ? 0 : 1;
} catch (...) {
  return 1;
}
