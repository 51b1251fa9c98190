// A user's unit test: a fenced lock on nodes in memory, which runs a script, is exclusive and can be made to end.

#include <redlock/redlock.hpp>
#include <redlock/testing.hpp>

int main() try {
  redlock::testing::FakeNodes nodes;
  const auto lease = nodes.open().acquire("name", {.fenced = true});
  const bool is_exclusive = lease && !nodes.open().acquire("name");
  nodes.force_loss("name");
  return is_exclusive && lease->lost().stop_requested() && !nodes.is_held("name") ? 0 : 1;
} catch (...) {
  return 1;
}
