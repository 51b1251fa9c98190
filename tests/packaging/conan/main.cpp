// Conan's check of the package, which needs no server. Opening a client makes it link every dependency.

#include <redlock/redlock.h>

#include <redlock/redlock.hpp>
#include <redlock/testing.hpp>

int main() try {
  redlock::testing::FakeNodes nodes;
  const auto lease = nodes.open().acquire("name");
  const bool is_exclusive = lease && !nodes.open().acquire("name");
  const bool needs_nodes = !redlock::Client::open({});
  return is_exclusive && needs_nodes && redlock_text(redlock_version()).size > 0 ? 0 : 1;
} catch (...) {
  return 1;
}
