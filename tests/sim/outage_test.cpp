#include "sim/story.hpp"

namespace redlock::sim {
namespace {

class OutageWait : public Story {
 protected:
  static core::Request impatient(Millis outage_wait = 200ms) {
    core::Request request = lock(3s, 30s);
    request.outage_wait = outage_wait;
    return request;
  }

  void stop_majority() {
    for (const core::Node node : {0U, 1U, 2U}) {
      world.stop(node);
    }
  }

  void freeze_majority(Duration span) {
    for (const core::Node node : {0U, 1U, 2U}) {
      world.freeze(node, span);
    }
  }

  Client& client = join();
};

TEST_F(OutageWait, DoesNotShortenAWaitBehindAHolder) {
  occupy({0, 1, 2, 3, 4}, 1h);
  world.stop(0);
  world.freeze(1, 1h);
  Call& call = client.acquire(impatient());
  EXPECT_EQ(time_to_finish(call), 30s + 2ms);
  EXPECT_TRUE(call.failed_with(Errc::busy));
}

TEST_F(OutageWait, EndsEveryWaiterOfALineThatLongAfterTheNodesDie) {
  occupy({0, 1, 2, 3, 4}, 1h);
  const Call& patient = client.acquire(lock(3s, 30s));
  Call& second = client.acquire(impatient());
  Call& third = client.acquire(impatient(700ms));
  world.run_for(5s);
  stop_majority();
  // The client hears of it 1 ms later.
  EXPECT_EQ(time_to_finish(second), 201ms);
  EXPECT_EQ(time_to_finish(third), 500ms);
  EXPECT_TRUE(second.failed_with(Errc::unavailable));
  EXPECT_TRUE(second.error.value().message().starts_with("no quorum within the outage_wait of 200 ms: 2 of 5"));
  EXPECT_FALSE(patient.ended);
}

TEST_F(OutageWait, NoticesFrozenNodesWithinAQuarterMore) {
  occupy({0, 1, 2, 3, 4}, 1h);
  Call& call = client.acquire(impatient());
  world.run_for(5007ms);
  freeze_majority(1h);
  const Duration waited = time_to_finish(call);
  EXPECT_GE(waited, 198ms);
  EXPECT_LE(waited, 250ms);
  EXPECT_NE(call.error.value().message().find("n0, n1, n2: no answer in time"), std::string::npos);
}

TEST_F(OutageWait, CountsFromTheCallInAnOutageThatHasBegun) {
  freeze_majority(1h);
  EXPECT_EQ(time_to_finish(client.acquire(impatient())), 200ms);
  world.run_for(10s);
  EXPECT_EQ(time_to_finish(client.acquire(impatient())), 200ms);
}

TEST_F(OutageWait, GoesOnCountingWhenASilentConnectionIsReplaced) {
  Call& call = client.acquire(impatient(20s));
  freeze_majority(1h);
  EXPECT_EQ(time_to_finish(call), 20s);
}

TEST_F(OutageWait, OutlastsShorterOutagesAndAPauseOfTheClient) {
  occupy({0, 1, 2, 3, 4}, 10s);
  Call& call = client.acquire(impatient());
  for (int outages = 0; outages < 5; ++outages) {
    freeze_majority(190ms);
    world.run_for(500ms);
    client.pause(1s);
    world.run_for(1100ms);
  }
  EXPECT_TRUE(finish(call).granted());
}

TEST_F(OutageWait, OfZeroWaitsForAnAnswerButNotForANodeThatIsDown) {
  EXPECT_TRUE(finish(client.acquire(impatient(0ms))).granted());
  stop_majority();
  world.run_for(1s);
  EXPECT_LE(time_to_finish(client.acquire(impatient(0ms))), 2ms);
}

TEST_F(OutageWait, CountsAGuardedNodeAsGoneAndSaysForHowLong) {
  for (const core::Node node : {0U, 1U, 2U}) {
    restart(node);
  }
  world.run_for(1s);
  Call& call = client.acquire(impatient());
  EXPECT_EQ(time_to_finish(call), 200ms);
  EXPECT_GT(call.error.value().retry_after().value(), 50s);
}

}  // namespace
}  // namespace redlock::sim
