// The grant inside a release. standing_rules_test.cpp has the rules that keep it safe.

#include <utility>
#include <vector>

#include "protocol/keys.hpp"
#include "protocol/tokens.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

class Standing : public Story {
 protected:
  /// Returns just after its first claim has been refused.
  Call& wait_with(Client& client, core::Request request = fenced_lock(30s, forever)) {
    Call& call = client.acquire(std::move(request));
    world.run_for(3ms);
    return call;
  }

  bool has_key(core::Node node) { return world.server(node).data().exists("a"); }

  Client& holder = join();
  Client& waiter = join();
  Client& other = join();
};

TEST_F(Standing, AGrantHasTheKeyTheRecordThePayloadAndAHigherFence) {
  Call& lease = wait_with(holder);
  core::Request request = fenced_lock(30s, forever);
  request.payload = "two words\n";
  Call& next = wait_with(waiter, request);
  holder.release(lease);
  ASSERT_EQ(time_to_finish(next), 2ms);

  EXPECT_GT(next.lease->fence, lease.lease->fence);
  const std::string& token = next.lease->bid.token;
  testing::Keyspace& data = world.server(0).data();
  EXPECT_EQ(*data.get("a"), token);
  EXPECT_EQ(*data.get(keys::side_key(keys::record, "a")), token + " 1 30000 0");
  EXPECT_EQ(*data.get(keys::side_key(keys::payload, token)), request.payload);
  EXPECT_EQ(data.zscore(keys::side_key(keys::floors), "a"), next.lease->fence);
  EXPECT_TRUE(data.zscore(keys::side_key(keys::index), "a"));
  EXPECT_TRUE(data.keys(keys::side_key(keys::standing)).empty());
}

TEST_F(Standing, TheLeaseCountsFromTheSendingOfTheClaim) {
  Call& lease = wait_with(holder);
  const Time sent = world.now();
  Call& next = wait_with(waiter);
  world.run_for(10ms);
  holder.release(lease);
  EXPECT_EQ(finish(next).valid_until, sent + world.setup.config.validity(30s));
}

TEST_F(Standing, AProposalThatOthersHavePassedIsRaisedWithoutAnotherRoundTrip) {
  Call& lease = wait_with(holder);
  Call& next = wait_with(waiter);
  const core::NodeTime floor = world.server(0).time() + 1'000'000;
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).data().zadd(keys::side_key(keys::floors), floor, "a");
  }
  holder.release(lease);
  EXPECT_EQ(time_to_finish(next), 2ms);
  EXPECT_EQ(next.lease->fence, floor + 1);
}

TEST_F(Standing, AFloorThatLeavesNoRoomIsLeftToAClaim) {
  Call& lease = wait_with(holder);
  Call& next = wait_with(waiter);
  world.server(0).data().zadd(keys::side_key(keys::floors), 8'000'000'000'000'000, "a");
  holder.release(lease);
  EXPECT_EQ(time_to_finish(next), 2ms);
  EXPECT_FALSE(has_key(0));
}

TEST_F(Standing, AHandOverTakesOneRoundTripWheneverItComesWhileTheClaimStands) {
  for (Duration hold = 0ms; hold < 250ms; hold += 3500us) {
    Call& lease = wait_with(holder);
    Call& next = wait_with(waiter);
    world.run_for(hold);
    holder.release(lease);
    ASSERT_LE(time_to_finish(next), 2ms) << in_millis(hold);
    finish(waiter.release(next));
  }
}

TEST_F(Standing, InALongQueueEachClaimsAgainJustBeforeItsTurn) {
  std::vector<std::pair<Client*, Call*>> line;
  for (int left = 60; left > 0; --left) {
    Client& client = join();
    line.emplace_back(&client, &wait_with(client));
  }
  world.run_for(5s);
  for (std::size_t at = 1; at < line.size(); ++at) {
    line[at - 1].first->release(*line[at - 1].second);
    ASSERT_EQ(time_to_finish(*line[at].second), at == 1 ? 4ms : 2ms) << at;
    world.run_for(100ms);
  }
}

TEST_F(Standing, AWaiterThatFreezesWhileItsClaimStandsCostsWhatAFrozenHolderDoes) {
  Call& lease = wait_with(holder);
  wait_with(waiter, lock(3s, forever));
  waiter.pause(1h);
  Call& next = wait_with(other);
  holder.release(lease);
  const Duration waited = time_to_finish(next);
  EXPECT_GE(waited, 3s);
  EXPECT_LE(waited, 3s + 1100ms);
}

TEST_F(Standing, AShortLeaseStandsForATenthOfItsTtl) {
  Call& lease = wait_with(holder);
  wait_with(waiter, lock(300ms, forever));
  waiter.pause(1h);
  world.run_for(30ms);
  finish(holder.release(lease));
  EXPECT_FALSE(has_key(0));
}

TEST_F(Standing, AWaiterThatHasGoneKeepsNothing) {
  Call& lease = wait_with(holder);
  core::Request request = lock(30s, forever);
  request.payload = "payload";
  wait_with(waiter, request);
  waiter.crash();
  world.run_for(2ms);
  finish(holder.release(lease));
  EXPECT_FALSE(has_key(0));
  EXPECT_FALSE(world.server(0).has_records());
  EXPECT_TRUE(world.server(0).data().keys(keys::side_key(keys::payload)).empty());
}

TEST_F(Standing, AWaiterThatGivesUpAsItIsGrantedPassesTheLockOn) {
  Call& lease = wait_with(holder);
  const Call& cancelled = wait_with(waiter);
  Call& next = wait_with(other);
  holder.release(lease);
  world.run_for(500us);
  waiter.cancel(cancelled);
  EXPECT_EQ(time_to_finish(next), 2ms);
}

TEST_F(Standing, AReleaseGrantsNoClaimWhoseCleanUpIsInItsOwnBatch) {
  Call& lease = wait_with(holder);
  const Call& cancelled = wait_with(holder);
  holder.release(lease);
  holder.cancel(cancelled);
  world.run_for(2ms);
  EXPECT_FALSE(has_key(0));
}

TEST_F(Standing, AGrantToATokenWhoseCleanUpWasLostIsReleasedAtItsNotice) {
  // A clean-up is not kept for the next connection if the last two have both ended at once.
  const auto reset_all = [&] {
    for (core::Node node = 0; node < world.size(); ++node) {
      waiter.link(node).reset(false);
    }
  };
  reset_all();
  world.run_for(50ms);
  Call& lease = wait_with(holder);
  Call& next = waiter.acquire(fenced_lock(30s, forever));
  // The claim has run, and its connections end before the refusals come.
  world.run_for(1500us);
  reset_all();
  world.run_for(45ms);
  ASSERT_FALSE(world.server(0).data().keys(keys::side_key(keys::standing)).empty());
  holder.release(lease);
  EXPECT_EQ(time_to_finish(next), 4ms);
  EXPECT_EQ(world.judge.tally.grant_notices, world.size());
}

TEST_F(Standing, AReleaseWithdrawsItsOwnClaimWhereOnlyARenewalGaveItTheKey) {
  occupy({4}, 5ms);
  Call& lease = wait_with(holder);
  const std::string own = world.server(4).data().keys(keys::side_key(keys::standing)).at(0);
  world.run_for(5ms);
  finish(holder.extend(lease, 30s));
  // Its clock is behind, so its ticket is ahead of the holder's on that node.
  const core::Ticket older{.arrival = 1, .client = std::stoull(waiter.wake_channel().substr(17), nullptr, 16)};
  const auto bid = std::make_shared<core::Bid>(core::Bid{.names = {"a"}, .token = "older", .ticket = older.text()});
  const core::command::Claim claim{.ballot = {bid, 30s, {1, 30s, 1}}, .stands_for = 250ms};
  world.server(4).execute({.listening = true, .commands = {claim}});
  finish(holder.release(lease));
  EXPECT_EQ(*world.server(4).data().get("a"), "older");
  EXPECT_FALSE(world.server(4).data().exists(own));
}

TEST_F(Standing, AReaderThatRestsIsToldWhenAGrantMakesItFirst) {
  Call& lease = wait_with(holder);
  wait_with(waiter);
  wait_with(other, lock(30s, forever, core::Kind::shared));
  for (core::Node node = 0; node < world.size(); ++node) {
    testing::Keyspace& data = world.server(node).data();
    const std::string ticket = data.members(keys::side_key(keys::queue, "a")).rbegin()->second;
    data.set(keys::side_key(keys::ticket, ticket), "3 100 host:1 1 n", 3000);
  }
  const std::size_t sent = other.link(0).commands_sent();
  holder.release(lease);
  world.run_for(3ms);
  EXPECT_EQ(other.link(0).commands_sent(), sent + 1);
}

TEST_F(Standing, NodesThatChooseDifferentWaitersFallBackToClaimsAtOnce) {
  Call& lease = wait_with(holder);
  Client& third = join();
  Call& oldest = wait_with(waiter);
  const Call& second = wait_with(other);
  const Call& youngest = wait_with(third);
  const auto remove_first_ticket = [&](core::Node node) {
    testing::Keyspace& data = world.server(node).data();
    const std::string queue = keys::side_key(keys::queue, "a");
    data.zrem(queue, std::string(data.members(queue).begin()->second));
  };
  for (const core::Node node : {2U, 3U, 4U, 4U}) {
    remove_first_ticket(node);
  }
  holder.release(lease);
  // The notices take one round trip, the others are awaited for two and a millisecond, and the claims take one or two.
  EXPECT_TRUE(world.run_until([&] { return oldest.granted() || second.granted() || youngest.granted(); }, 11ms));
}

TEST_F(Standing, LostNoticesAreMadeUpForByTheNextClaim) {
  Call& lease = wait_with(holder);
  Call& next = wait_with(waiter);
  for (core::Node node = 0; node < world.size(); ++node) {
    waiter.link(node).lose_replies(core::Purpose::notices);
  }
  holder.release(lease);
  EXPECT_LE(time_to_finish(next), 42ms);
  EXPECT_TRUE(next.granted());
}

TEST_F(Standing, AMinorityThatIsFrozenCostsNoTime) {
  world.freeze(0, 1h);
  world.freeze(1, 1h);
  Call& lease = wait_with(holder);
  Call& next = wait_with(waiter);
  holder.release(lease);
  EXPECT_EQ(time_to_finish(next), 2ms);
}

TEST_F(Standing, TheTokenOfALongWaitShowsWhenItsLeaseBegan) {
  Call& lease = wait_with(holder);
  Call& next = wait_with(waiter);
  world.run_for(20s);
  holder.release(lease);
  const auto since = core::owner_of(finish(next).lease->bid.token).value().since.time_since_epoch();
  EXPECT_GT(since, world.wall_time() - 10ms);
}

}  // namespace
}  // namespace redlock::sim
