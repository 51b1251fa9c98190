// One node with a wrong fence floor, or with answers that invite another try at once.

#include "protocol/keys.hpp"
#include "sim/story.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::sim {
namespace {

std::string floors_key() { return keys::side_key(keys::floors); }

class BadNode : public Story {
 protected:
  void set_floor(core::Node node, std::int64_t floor) { world.server(node).data().zadd(floors_key(), floor, "a"); }
  std::int64_t floor_on(core::Node node) { return world.server(node).data().zscore(floors_key(), "a").value_or(0); }

  const std::int64_t far_ahead = world.server(0).time() + (std::chrono::years(1) / 1us);
};

TEST_F(BadNode, AFloorFarAheadIsNotAdoptedWhileSlowNodesCanMakeAQuorumWithoutIt) {
  Client& client = join();
  set_floor(0, far_ahead);
  client.link(3).stall(150ms);
  client.link(4).stall(150ms);
  ASSERT_TRUE(finish(client.acquire(fenced_lock())).granted());
  EXPECT_LT(floor_on(1), far_ahead);
}

TEST_F(BadNode, NorBecauseOthersAreBusy) {
  Client& client = join();
  set_floor(0, far_ahead);
  occupy({3, 4}, 100ms);
  ASSERT_TRUE(finish(client.acquire(fenced_lock(3s, 1s))).granted());
  EXPECT_LT(floor_on(1), far_ahead);
}

TEST_F(BadNode, NorWhenAQuorumsFloorsAreAheadOfTheClocksButFarBelowIt) {
  Client& client = join();
  for (core::Node node = 0; node < world.size(); ++node) {
    set_floor(node, node == 0 ? 2 * far_ahead : far_ahead);
  }
  client.link(3).stall(150ms);
  client.link(4).stall(150ms);
  ASSERT_TRUE(finish(client.acquire(fenced_lock())).granted());
  EXPECT_EQ(floor_on(1), far_ahead + 1);
}

TEST_F(BadNode, AFloorFarAheadIsAdoptedIfThereIsNoQuorumWithoutIt) {
  world.stop(3);
  world.stop(4);
  set_floor(0, far_ahead);
  ASSERT_TRUE(finish(join().acquire(fenced_lock())).granted());
  EXPECT_EQ(floor_on(1), far_ahead + 1);
}

TEST_F(BadNode, AFloorThatLeavesTooLittleRoomIsNeverAdoptedAndItsNodeIsNamed) {
  world.stop(3);
  world.stop(4);
  set_floor(0, (1LL << 53) - (1LL << 50));
  Client& client = join();
  const Call& call = finish(client.acquire(fenced_lock(3s, 10s)));
  ASSERT_TRUE(call.failed_with(Errc::unavailable));
  EXPECT_NE(call.error->message().find("n0: its fence floor"), std::string::npos) << call.error->message();
  EXPECT_LT(floor_on(1), far_ahead);
  EXPECT_LT(client.link(1).commands_sent(), 50U);
}

TEST_F(BadNode, FencesGoOnFromTheHighestFloorThatMayBeAdopted) {
  constexpr std::int64_t highest = (1LL << 53) - (1LL << 50) - 1;
  world.stop(3);
  world.stop(4);
  set_floor(0, highest);
  Client& client = join();
  for (std::int64_t next = highest + 1; next < highest + 4; ++next) {
    Call& lease = finish(client.acquire(fenced_lock()));
    ASSERT_TRUE(lease.granted());
    EXPECT_EQ(lease.lease->fence, next);
    finish(client.release(lease));
  }
}

TEST_F(BadNode, ARecordThatOneNodeReportsIsDroppedThereAlone) {
  const Call& lease = finish(join().acquire(lock()));
  world.server(0).data().del("a");
  world.server(0).data().set(keys::side_key(keys::record, "a"), lease.lease->bid.token + " 99 0 0");
  finish(join().acquire(fenced_lock()));
  world.run_for(10ms);
  EXPECT_FALSE(world.server(0).data().exists(keys::side_key(keys::record, "a")));
  EXPECT_TRUE(world.server(1).data().exists(keys::side_key(keys::record, "a")));
}

TEST_F(BadNode, AnswersThatInviteAnotherTryAtOnceGetAHundredASecond) {
  using Invitation = std::function<void(core::Batch&, testing::Keyspace&)>;
  const Invitation key_about_to_expire = [](core::Batch& /*batch*/, testing::Keyspace& data) { data.set("a", "x", 0); };
  const Invitation rising_floor = [](core::Batch& batch, testing::Keyspace& data) {
    if (const auto* const claim = std::get_if<core::command::Claim>(&batch.commands.front())) {
      data.zadd(floors_key(), claim->fence, "a");
    }
  };
  for (const Invitation& invitation : {key_about_to_expire, rising_floor}) {
    world.setup.tamper = invitation;
    Client& client = join();
    EXPECT_TRUE(finish(client.acquire(fenced_lock(3s, 10s))).failed_with(Errc::busy));
    EXPECT_GT(client.link(0).commands_sent(), core::RetryTimer::longest_run);
    EXPECT_LT(client.link(0).commands_sent(), 1100U);
  }
}

}  // namespace
}  // namespace redlock::sim
