#pragma once

#include <utility>

#include "sim/story.hpp"

namespace redlock::sim {

/// A schedule that seeds rarely hit. It runs with its safeguard, and without it.
class Safeguard : public Story, public ::testing::WithParamInterface<bool> {
 protected:
  Safeguard() { world.setup.expects_exclusion_always = true; }

  static bool removed() { return GetParam(); }

  void tamper_if_removed(std::function<void(core::Batch&, testing::Keyspace&)> tamper) {
    if (removed()) {
      world.setup.tamper = std::move(tamper);
    }
  }

  void expect_double_grant_only_if_removed() {
    expects_violation = removed();
    EXPECT_EQ(world.judge.violation().value_or(Violation{}).rule, removed() ? "exclusion" : "");
  }
};

}  // namespace redlock::sim
