// A connection's life: its handshake, its health checks and its back-off.

#include "sim/story.hpp"

namespace redlock::sim {
namespace {

class Connections : public Story {
 protected:
  static NodeState state_of(Client& client, core::Node node) { return client.engine().stats().nodes[node].state; }
};

TEST_F(Connections, CarryNoLockCommandBeforeTheHandshakeHasEnded) {
  // The first client has to load the scripts, which takes a second round trip.
  for (const Duration handshake : {4ms, 2ms}) {
    const Time start = world.now();
    Client& client = world.add_client();
    Call& call = client.acquire(lock());
    world.run_for(handshake - 1ns);
    EXPECT_EQ(client.link(0).commands_sent(), 0U);
    EXPECT_EQ(finish(call).ended, start + handshake + 2ms);
    ASSERT_TRUE(call.granted());
    finish(client.release(call));
  }
}

TEST_F(Connections, AreTriedAgainAfterABackOffThatDoublesUpToHalfASecond) {
  world.stop(0);
  const std::vector<Time>& tries = join().link(0).openings();
  world.run_for(5s);
  ASSERT_GT(tries.size(), 10U);
  Duration longest = 20ms;
  for (std::size_t i = 1; i < tries.size(); ++i, longest = std::min<Duration>(2 * longest, 500ms)) {
    // Each refusal takes a round trip.
    const Duration waited = tries[i] - tries[i - 1] - 2ms;
    EXPECT_GE(waited, longest / 2);
    EXPECT_LE(waited, longest);
  }
}

TEST_F(Connections, OneThatHadLastedIsOpenedAgainAtOnce) {
  Client& client = join();
  world.run_for(1s);
  client.link(0).reset(false);
  const Time reset_at = world.now();
  world.run_for(2ms);
  EXPECT_EQ(client.link(0).openings().back(), reset_at);
  EXPECT_EQ(state_of(client, 0), NodeState::voting);
}

TEST_F(Connections, AHealthCheckFindsASilentRestartWithoutAnyCall) {
  Client& client = join();
  world.stop(0, true);
  world.start(0, Disk::empty);
  world.run_for(2s - 11ms);
  EXPECT_EQ(state_of(client, 0), NodeState::voting);
  world.run_for(7ms);
  EXPECT_EQ(state_of(client, 0), NodeState::guarded);
}

TEST_F(Connections, ASilentOneIsReplacedAfterFourSecondsOfHealthChecks) {
  Client& client = join();
  client.link(0).lose_replies();
  world.run_for(1min);
  // The first check to go unanswered leaves at 2 s.
  EXPECT_EQ(client.link(0).openings(), (std::vector<Time>{0s, 6s}));
  EXPECT_EQ(state_of(client, 0), NodeState::voting);
}

TEST_F(Connections, APauseOfTheClientIsNotTakenForTheNodesSilence) {
  Client& client = join();
  client.pause(1min);
  world.run_for(2min);
  EXPECT_EQ(client.link(0).openings().size(), 1U);
}

TEST_F(Connections, OneThatReachedAnotherNodesServerIsReplacedWhicheverComesFirstInTheList) {
  for (const auto& [wrong, other] : {std::pair<core::Node, core::Node>{0, 4}, {4, 0}}) {
    Client& client = world.add_client();
    client.link(wrong).lead_to(other);
    world.run_for(10ms);
    client.link(wrong).lead_to(wrong);
    ASSERT_EQ(state_of(client, 4), NodeState::misconfigured);

    world.run_for(2s);
    EXPECT_EQ(state_of(client, wrong), NodeState::guarded);
    EXPECT_EQ(state_of(client, other), NodeState::voting);

    world.run_for(5min);
    EXPECT_EQ(state_of(client, wrong), NodeState::voting);
    EXPECT_EQ(client.link(wrong).openings().size(), 2U);
  }
}

TEST_F(Connections, ATrueDuplicateIsDialledEverMoreRarelyAndNeverVotes) {
  Client& client = world.add_client();
  client.link(4).lead_to(0);
  world.run_for(10ms);
  EXPECT_FALSE(world.run_until([&] { return state_of(client, 4) != NodeState::misconfigured; }, 4min));

  // Each wait ends at the first health check after it.
  const std::vector<Time> expected{0s, 2s, 6s, 12s, 22s, 40s, 74s, 136s, 198s};
  EXPECT_EQ(client.link(0).openings(), expected);
  EXPECT_EQ(client.link(4).openings(), expected);
  EXPECT_EQ(client.link(1).openings().size(), 1U);
}

TEST_F(Connections, ADuplicateThatHasGoneDownCostsTheOtherEntryNothing) {
  Client& client = world.add_client();
  client.link(4).lead_to(0);
  world.run_for(10ms);
  client.link(4).lead_to(4);
  world.stop(4);
  client.link(4).reset(false);
  world.run_for(5min);
  EXPECT_EQ(client.link(0).openings().size(), 1U);
}

TEST_F(Connections, ADuplicateIsNotReplacedWhileItOwesAnAnswer) {
  Client& client = world.add_client();
  client.link(4).lead_to(0);
  world.run_for(2s - 1ms);
  occupy({1}, 1min);
  Call& call = client.acquire(lock());
  EXPECT_EQ(time_to_finish(call), 2ms);
  EXPECT_TRUE(call.granted());
  world.run_for(2s);
  EXPECT_EQ(client.link(0).openings(), (std::vector<Time>{0s, 4s}));
}

TEST_F(Connections, ASilentSubscriptionIsReplacedSoHandOversStayQuick) {
  Client& holder = join();
  Call& lease = finish(holder.acquire(lock()));
  Client& waiter = join();
  for (core::Node node = 0; node < world.size(); ++node) {
    waiter.link(node).lose_replies(core::Purpose::notices);
  }
  Call& next = waiter.acquire(lock(3s, forever));
  world.run_for(12s);
  holder.release(lease);
  EXPECT_EQ(time_to_finish(next), 4ms);
  EXPECT_EQ(waiter.link(0).openings().size(), 1U);
}

}  // namespace
}  // namespace redlock::sim
