// Bursts against the shipped window, on nodes that answer 100,000 SETs a second.

#include <gtest/gtest.h>

#include <algorithm>

#include "admin/calls.hpp"
#include "sim/world.hpp"

namespace redlock::sim {
namespace {

class Load : public ::testing::Test {
 protected:
  const core::Terms terms{.ttl = 1s, .stop_margin = 100ms};

  void SetUp() override {
    world.set_speed(10us);
    for (int name = 0; name < 100; ++name) {
      held.push_back(&client.acquire({.names = {"held " + std::to_string(name)}, .terms = terms}));
    }
    world.run_for(320ms);
    ASSERT_TRUE(std::ranges::all_of(held, &Call::held));
    world.judge.expect_only_load();
  }

  void TearDown() override {
    const Violation violation = world.judge.violation().value_or(Violation{});
    EXPECT_EQ(violation.rule, "") << violation.detail;
  }

  /// Each call has a name of its own, and releases what it gets.
  std::vector<Call*> burst(int count, core::Request request) {
    std::vector<Call*> calls;
    for (int name = 0; name < count; ++name) {
      request.names = {std::to_string(name)};
      calls.push_back(&client.acquire(request, [this](Call& call) {
        if (call.granted()) {
          client.release(call);
        }
      }));
    }
    return calls;
  }

  static std::ptrdiff_t count_of(const std::vector<Call*>& calls, Errc code) {
    return std::ranges::count_if(calls, [code](const Call* call) { return call->failed_with(code); });
  }

  void expect_some_granted_and_the_rest_overloaded(const std::vector<Call*>& calls) {
    world.run_for(3s);
    const std::ptrdiff_t granted = std::ranges::count_if(calls, &Call::granted);
    EXPECT_GT(granted, 0);
    EXPECT_LT(granted, std::ssize(calls));
    EXPECT_EQ(granted + count_of(calls, Errc::overloaded), std::ssize(calls));
    EXPECT_TRUE(std::ranges::all_of(held, &Call::held));
  }

  Tally tally;
  World world{{}, 1, tally, false};
  Client& client = world.add_client();
  std::vector<Call*> held;
};

TEST_F(Load, ABurstOfAcquiresCostsNoLeaseAndIsServedInOrder) {
  const std::vector<Call*> calls = burst(20'000, {.terms = terms});
  expect_some_granted_and_the_rest_overloaded(calls);
  EXPECT_TRUE(std::ranges::is_partitioned(calls, &Call::granted));
}

TEST_F(Load, AcquiresThatMayWaitAreAllServedAndStartTheirClockWhenTheyLeave) {
  const std::vector<Call*> calls = burst(6000, {.wait = forever, .terms = terms});
  world.run_for(2s);
  ASSERT_TRUE(std::ranges::all_of(calls, &Call::granted));
  EXPECT_GT(calls.back()->ended, 800ms);
  EXPECT_GT(calls.back()->valid_until - calls.back()->ended.value(), 900ms);
}

TEST_F(Load, AReleaseDoesNotWaitBehindAcquiresThatHaveNotLeft) {
  const std::vector<Call*> calls = burst(3000, {.wait = forever, .terms = terms});
  const Time start = world.now();
  const Call& release = client.release(*held.front());
  world.run_for(5s);
  EXPECT_TRUE(release.succeeded());
  // That is the time of two windows.
  EXPECT_LT(release.ended, start + 82ms);
}

TEST_F(Load, WaitersThatTimeOutTogetherAreAllToldBusy) {
  constexpr int names = 5000;
  // The judge looks at every call after each turn, so a turn for each timer would take minutes under a sanitizer.
  world.setup.turn_delay = 1ms;
  for (core::Node node = 0; node < world.size(); ++node) {
    for (int name = 0; name < names; ++name) {
      world.server(node).data().set(std::to_string(name), "foreign", 60'000);
    }
  }
  const std::vector<Call*> first = burst(names, {.wait = 1s, .terms = terms});
  // These make no attempt of their own until their wait ends.
  const std::vector<Call*> behind = burst(names, {.wait = 1s, .terms = terms});
  world.run_for(1500ms);
  EXPECT_EQ(count_of(first, Errc::busy), names);
  EXPECT_EQ(count_of(behind, Errc::busy), names);
}

// Renewing all takes the nodes 2.5 s, and they are due every 2 s. The short lease could not wait for the others.
TEST(Renewals, ThatTheNodesCannotKeepUpWithComeLateAndCostNoLease) {
  Tally tally;
  sim::Setup setup;
  setup.config.window = 64;
  World world{setup, 1, tally, false};
  Client& client = world.add_client();
  std::vector<Call*> leases{&client.acquire({.names = {"short"}, .terms = {.ttl = 1s, .stop_margin = 100ms}})};
  for (int name = 0; name < 750; ++name) {
    leases.push_back(&client.acquire({.names = {std::to_string(name)}, .terms = {.ttl = 6s, .stop_margin = 600ms}}));
  }
  world.run_for(1s);
  world.set_speed(1ms);
  world.judge.expect_only_load();
  world.run_for(10s);
  const Call& newcomer = client.acquire({.names = {"new"}});
  world.run_for(1s);
  EXPECT_TRUE(newcomer.granted());
  EXPECT_TRUE(std::ranges::all_of(leases, &Call::held));
  EXPECT_EQ(client.engine().stats().renewal_failures, 0U);
  EXPECT_LT(leases.back()->renewals.size(), 5U);
  EXPECT_FALSE(world.judge.violation());
}

TEST_F(Load, ASlowMinorityHoldsNobodyUp) {
  world.server(0).time_per_set = world.server(1).time_per_set = 1ms;
  const std::vector<Call*> calls = burst(4000, {.terms = terms});
  world.run_for(3s);
  EXPECT_TRUE(std::ranges::all_of(calls, &Call::granted));
}

TEST_F(Load, OperatorsCallsWaitForRoomToo) {
  std::vector<Call*> calls;
  world.set_speed(1ms);
  for (int left = 2000; left > 0; --left) {
    calls.push_back(&client.query(admin::inspect(client.dispatcher(), "a"), 1));
  }
  world.run_for(3s);
  EXPECT_GT(count_of(calls, Errc::overloaded), 1000);
  EXPECT_TRUE(calls.front()->succeeded());
}

TEST_F(Load, NodesThatStopDuringABurstAreBlamedAndNotTheLoad) {
  world.judge.expect_only_load(false);
  for (const core::Node node : {0U, 1U, 2U}) {
    world.freeze(node, 1h);
  }
  const std::vector<Call*> calls = burst(5000, {.terms = terms});
  world.run_for(500ms);
  EXPECT_EQ(count_of(calls, Errc::unavailable), 5000);
}

}  // namespace
}  // namespace redlock::sim
