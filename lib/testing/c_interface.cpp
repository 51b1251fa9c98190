// The C functions for `FakeNodes`.

#include <chrono>
#include <string>

#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "redlock/testing.h"
#include "redlock/testing.hpp"

struct redlock_fake_nodes {
  redlock::testing::FakeNodes value;
};

using redlock::c::given;
using redlock::c::guarded;
using redlock::c::writing;

namespace {

redlock::testing::FakeNodes& nodes_in(redlock_fake_nodes* nodes) { return given(nodes, "nodes").value; }
std::string name_in(redlock_bytes name) { return std::string(redlock::c::bytes_in(name, "name")); }

}  // namespace

redlock_error* redlock_fake_nodes_new(size_t count, redlock_fake_nodes** nodes) {
  return writing(nodes, [&] { return new redlock_fake_nodes{redlock::testing::FakeNodes(count)}; });
}

void redlock_fake_nodes_free(redlock_fake_nodes* nodes) { delete nodes; }

redlock_error* redlock_fake_nodes_open(redlock_fake_nodes* nodes, const redlock_options* options,
                                       redlock_client** client) {
  return writing(client, [&] { return redlock::c::to_c(nodes_in(nodes).open(redlock::c::for_opening(options))); });
}

redlock_error* redlock_fake_nodes_hold(redlock_fake_nodes* nodes, redlock_bytes name, int64_t span_ms) {
  return guarded([&] { nodes_in(nodes).hold(name_in(name), std::chrono::milliseconds(span_ms)); });
}

redlock_error* redlock_fake_nodes_release(redlock_fake_nodes* nodes, redlock_bytes name) {
  return guarded([&] { nodes_in(nodes).release(name_in(name)); });
}

redlock_error* redlock_fake_nodes_is_held(redlock_fake_nodes* nodes, redlock_bytes name, bool* is_held) {
  return writing(is_held, [&] { return nodes_in(nodes).is_held(name_in(name)); });
}

redlock_error* redlock_fake_nodes_force_loss(redlock_fake_nodes* nodes, redlock_bytes name) {
  return guarded([&] { nodes_in(nodes).force_loss(name_in(name)); });
}

redlock_error* redlock_fake_nodes_take_down(redlock_fake_nodes* nodes, size_t node) {
  return guarded([&] { nodes_in(nodes).take_down(node); });
}

redlock_error* redlock_fake_nodes_bring_up(redlock_fake_nodes* nodes, size_t node) {
  return guarded([&] { nodes_in(nodes).bring_up(node); });
}

redlock_error* redlock_fake_nodes_advance(redlock_fake_nodes* nodes, int64_t span_ms) {
  return guarded([&] { nodes_in(nodes).advance(std::chrono::milliseconds(span_ms)); });
}

redlock_error* redlock_fake_nodes_advance_to_next_timer(redlock_fake_nodes* nodes, int64_t limit_ms,
                                                        bool* has_advanced) {
  return writing(has_advanced,
                 [&] { return nodes_in(nodes).advance_to_next_timer(std::chrono::milliseconds(limit_ms)); });
}

int64_t redlock_fake_nodes_elapsed_ms(const redlock_fake_nodes* nodes) {
  return nodes ? nodes->value.elapsed().count() : 0;
}
