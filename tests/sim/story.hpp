#pragma once

#include <gtest/gtest.h>

#include "sim/world.hpp"

namespace redlock::sim {

/// A directed test on five nodes that clients have long used, with true clocks, where a round trip takes exactly 2 ms.
class Story : public ::testing::Test {
 protected:
  void TearDown() override {
    if (const auto& violation = world.judge.violation(); violation && !expects_violation) {
      ADD_FAILURE() << violation->rule << ": " << violation->detail;
    }
    if (HasFailure()) {
      ADD_FAILURE() << world.timeline.trace();
    }
  }

  /// Returns once it is connected and subscribed.
  Client& join(const Traits& traits = {}) {
    Client& client = world.add_client(traits);
    world.run_for(10ms);
    return client;
  }

  /// The same, and it has had its first attempt, which sends a health check and a sweep as well.
  Client& join_and_lock() {
    Client& client = join();
    finish(client.release(finish(client.acquire(lock()))));
    return client;
  }

  Call& finish(Call& call) {
    EXPECT_TRUE(world.run_until([&] { return call.ended.has_value(); }, 2min));
    return call;
  }

  Duration time_to_finish(Call& call) {
    const Time start = world.now();
    return finish(call).ended.value_or(Time::max()) - start;
  }

  void restart(core::Node node) {
    world.stop(node);
    world.start(node, Disk::empty);
  }

  void step_all_node_clocks() { world.step_node_clocks(1h); }

  /// As another library would.
  void occupy(std::initializer_list<core::Node> nodes, Millis ttl) {
    for (const core::Node node : nodes) {
      world.server(node).data().set("a", "foreign", ttl.count());
    }
  }

  static core::Request lock(Millis ttl = 3s, Millis wait = 0s, core::Kind kind = core::Kind::exclusive) {
    return {.kind = kind, .names = {"a"}, .wait = wait, .terms = {.ttl = ttl, .stop_margin = ttl / 10}};
  }

  /// Its payload makes it go by the script, which leaves no record where the key is taken.
  static core::Request claimed_lock(Millis ttl = 3s) {
    core::Request request = lock(ttl);
    request.payload = "payload";
    return request;
  }

  static core::Request fenced_lock(Millis ttl = 3s, Millis wait = 0s) {
    core::Request request = lock(ttl, wait);
    request.fenced = true;
    return request;
  }

  static core::Request unrenewed() {
    core::Request request = lock();
    request.terms.auto_renew = false;
    return request;
  }

  Tally tally;
  World world{{}, 1, tally, true};
  bool expects_violation = false;
};

}  // namespace redlock::sim
