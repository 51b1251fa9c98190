// When a dead holder's lock is free, and when a node that has lost its data votes again.

#include "sim/story.hpp"

namespace redlock::sim {
namespace {

using core::Kind;

class DeadHolder : public Story, public ::testing::WithParamInterface<Kind> {
 protected:
  // A writer is the rival of a reader.
  static core::Request request(Kind kind, Millis wait) {
    core::Request wanted = lock(3s, wait, kind);
    wanted.permits = kind == Kind::permit ? 1 : 0;
    return wanted;
  }

  static core::Request rival(Millis wait) {
    return request(GetParam() == Kind::shared ? Kind::exclusive : GetParam(), wait);
  }

  // Returns when its last renewal was sent.
  Time hold_and_die(const Traits& traits = {}) {
    Client& holder = join(traits);
    const Call& lease = finish(holder.acquire(request(GetParam(), 0s)));
    world.run_until([&] { return !lease.renewals.empty(); }, 2s);
    holder.crash();
    return lease.renewals.at(0) - 2ms;
  }
};

// The node takes 1 ms to get the renewal, and a key lives through its last millisecond.
TEST_P(DeadHolder, IsFreeForANewProcessOneTtlAfterItsLastRenewal) {
  const Time renewed = hold_and_die();
  world.run_for(2900ms);
  EXPECT_TRUE(finish(join().acquire(rival(0s))).failed_with(Errc::busy));
  Client& client = join();
  world.run_for(renewed + 3002ms - world.now());
  EXPECT_EQ(time_to_finish(client.acquire(rival(0s))), 2ms);
  EXPECT_TRUE(client.calls().front().granted());
}

TEST_P(DeadHolder, KeepsAWaiterOutForJustThatLongWhenEveryNodesClockSteps) {
  const Time renewed = hold_and_die();
  step_all_node_clocks();
  Client& client = join();
  const Call& refused = finish(client.acquire(rival(0s)));
  ASSERT_TRUE(refused.failed_with(Errc::busy));
  EXPECT_NE(refused.error->message().find("Only a record blocks it, for up to 3.0 s"), std::string::npos);
  EXPECT_EQ(client.engine().stats().blocked_by_record, 1U);

  EXPECT_TRUE(finish(client.acquire(rival(10s))).granted());
  EXPECT_GE(world.now(), renewed + 3000ms);
  EXPECT_LE(world.now(), renewed + 3006ms);
}

TEST_P(DeadHolder, WhoseClockWasAYearAheadIsFreeOneTtlAfterAProcessHasSeenThat) {
  world.stamp_long_ago();
  hold_and_die({.wall_error = std::chrono::years(1)});
  world.run_for(1min);
  Client& first = join();
  EXPECT_TRUE(finish(first.acquire(rival(0s))).failed_with(Errc::busy));
  first.crash();
  world.run_for(3s);
  EXPECT_TRUE(finish(join().acquire(rival(0s))).granted());
}

TEST_P(DeadHolder, IsWatchedByAWaiterWhileItsKeysStillLive) {
  world.setup.config.expiry = Expiry::watched;
  world.stamp_long_ago();
  hold_and_die();
  // That is the span, its drift, and a round trip each to see the record and to claim.
  const Duration waited = time_to_finish(join().acquire(rival(10s)));
  EXPECT_GE(waited, 3036ms);
  EXPECT_LE(waited, 3040ms);
  EXPECT_TRUE(world.clients().back().calls().front().granted());
}

TEST_P(DeadHolder, IsNeverFreeForProcessesThatDoNotStayToWatch) {
  world.setup.config.expiry = Expiry::watched;
  world.stamp_long_ago();
  hold_and_die();
  for (const Expiry expiry : {Expiry::watched, Expiry::confirmed}) {
    world.run_for(1h);
    Client& client = join({.expiry = expiry});
    EXPECT_TRUE(finish(client.acquire(rival(0s))).failed_with(Errc::busy));
    client.crash();
  }
  finish(join().acquire(rival(0s)));
  world.run_for(3040ms);
  EXPECT_TRUE(finish(join().acquire(rival(0s))).granted());
}

INSTANTIATE_TEST_SUITE_P(Kind, DeadHolder, ::testing::Values(Kind::exclusive, Kind::shared, Kind::permit));

class Stamps : public Story {
 protected:
  static Millis guard_left(Client& client) { return client.engine().stats().nodes.at(0).guard_left; }

  // A process that tries once and exits.
  bool try_once(const Traits& traits = {}) {
    Client& client = world.add_client(traits);
    Call& call = finish(client.acquire(lock()));
    if (call.granted()) {
      finish(client.release(call));
    }
    client.crash();
    return call.granted();
  }
};

TEST_F(Stamps, ProcessesThatTryOnceAreGrantedOneGuardAfterTheFirstHasMetAFlush) {
  ASSERT_TRUE(try_once());
  for (core::Node node = 0; node < world.size(); ++node) {
    world.flush(node);
  }
  world.run_for(1h);
  EXPECT_FALSE(try_once());
  world.run_for(60500ms);
  EXPECT_FALSE(try_once());
  world.run_for(110ms);
  EXPECT_TRUE(try_once());
}

TEST_F(Stamps, ADateThatIsAYearAheadIsLowered) {
  for (core::Node node = 0; node < world.size(); ++node) {
    world.flush(node);
  }
  EXPECT_FALSE(try_once({.wall_error = std::chrono::years(1)}));
  world.run_for(1h);
  EXPECT_FALSE(try_once());
  world.run_for(61s);
  EXPECT_TRUE(try_once());
}

TEST_F(Stamps, AMajorityThatWasRestartedYesterdayVotesAtOnce) {
  world.stamp_long_ago();
  ASSERT_TRUE(try_once());
  for (const core::Node node : {0U, 1U, 2U}) {
    restart(node);
  }
  world.run_for(24h);
  EXPECT_TRUE(try_once());
}

TEST_F(Stamps, AClientThatTakesNoLockLeavesAnUptimeForOthersToJudge) {
  join();
  world.run_for(5s);
  const std::string stamp = *world.server(0).data().get("__redlock__:stamp");
  EXPECT_NE(stamp.find(":0 0 0 0 0 3996"), std::string::npos) << stamp;
  EXPECT_TRUE(try_once());
}

TEST_F(Stamps, AStepOfAllClocksAfterARestartDoesNotEndTheGuard) {
  for (core::Node node = 0; node < world.size(); ++node) {
    restart(node);
  }
  step_all_node_clocks();
  EXPECT_FALSE(try_once());
}

TEST_F(Stamps, TheGuardLastsForTheLongestMaxTtlOfAnyClient) {
  world.stamp_long_ago();
  ASSERT_TRUE(finish(join({.max_ttl = 10min}).acquire(lock())).granted());
  restart(0);
  Client& client = join();
  EXPECT_GT(guard_left(client), 10min);
  world.run_for(607s);
  EXPECT_EQ(guard_left(client), 0s);
}

TEST_F(Stamps, UnderWatchedANewProcessGoesOnWhereAnotherStoppedWatching) {
  world.setup.config.expiry = Expiry::watched;
  Client& first = join();
  EXPECT_GT(guard_left(first), 60s);
  world.run_for(40100ms);
  first.crash();
  step_all_node_clocks();
  Client& second = join();
  EXPECT_GT(guard_left(second), 20s);
  EXPECT_LT(guard_left(second), 21s);
  ASSERT_TRUE(finish(second.wait_ready(1min)).succeeded());
  second.crash();
  world.run_for(2ms);
  EXPECT_TRUE(try_once());
}

}  // namespace
}  // namespace redlock::sim
