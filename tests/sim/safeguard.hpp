#pragma once

#include <utility>

#include "sim/mutations.hpp"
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

  void distort_if_removed(std::function<void(core::BatchReply&)> distort) {
    if (removed()) {
      world.setup.distort = std::move(distort);
    }
  }

  /// Grants `a` a one-second lease on n0 to n2, and leaves it only n0, n3 and n4 to renew on. Then `b` wins n3 and n4,
  /// and its vote from n2 comes 800 ms after this returns, when the first promise to `a` there has run out.
  const Call& bid_against_a_renewal(Client& a, Client& b, const core::Request& request) {
    occupy({3, 4}, 100ms);
    EXPECT_TRUE(finish(a.acquire(request)).granted());
    world.run_for(200ms);

    a.link(1).partition(1min);
    a.link(2).partition(1min);
    b.link(0).partition(1min);
    b.link(1).partition(1min);
    b.link(2).partition(810ms);
    const Call& late = b.acquire(request);
    world.run_for(10ms);
    return late;
  }

  void expect_double_grant_only_if_removed() { expect_violation_only_if_removed("exclusion"); }

  void expect_violation_only_if_removed(const std::string& rule) {
    expects_violation = removed();
    EXPECT_EQ(world.judge.violation().value_or(Violation{}).rule, removed() ? rule : "");
  }
};

}  // namespace redlock::sim
