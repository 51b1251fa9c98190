#include "protocol/keys.hpp"
#include "sim/safeguard.hpp"

namespace redlock::sim {
namespace {

using core::Kind;
using Goal = core::Handover::Goal;

class HandOver : public Story {
 protected:
  Call& detached(const core::Request& request = fenced_lock()) {
    Client& holder = join();
    return finish(holder.hand_over(Goal::detach, finish(holder.acquire(request))));
  }
};

TEST_F(HandOver, TakesTwoRoundTripsToDetachAndOneToAdoptWhileAWaiterStaysOut) {
  Client& holder = join();
  Client& adopter = join();
  Call& lease = finish(holder.acquire(fenced_lock()));
  Call& waiter = join().acquire(lock(3s, forever));
  world.run_for(10ms);
  Call& detach = holder.hand_over(Goal::detach, lease);
  EXPECT_EQ(time_to_finish(detach), 4ms);
  holder.crash();
  world.run_for(2s);
  Call& adopted = adopter.hand_over(Goal::adopt, detach);
  EXPECT_EQ(time_to_finish(adopted), 2ms);
  ASSERT_TRUE(adopted.granted());
  EXPECT_EQ(adopted.lease->fence, lease.lease->fence);
  world.run_for(10s);
  EXPECT_TRUE(adopted.held());
  EXPECT_FALSE(waiter.ended);
  adopter.release(adopted);
  EXPECT_EQ(time_to_finish(waiter), 4ms);
}

TEST_F(HandOver, OfTwoAdoptersThatSplitTheNodesOneWinsAndRegainsTheRest) {
  Call& detach = detached();
  Client& a = join();
  Client& b = join();
  for (const core::Node node : {0U, 1U, 2U, 3U, 4U}) {
    (node < 3 ? b : a).link(node).stall(5ms);
  }
  const Call& winner = a.hand_over(Goal::adopt, detach);
  EXPECT_TRUE(finish(b.hand_over(Goal::adopt, detach)).failed_with(Errc::lost));
  world.run_for(1100ms);
  world.stop(0);
  world.stop(1);
  world.run_for(10s);
  EXPECT_TRUE(winner.held());
}

TEST_F(HandOver, ALeaseOnABareQuorumThatHasLostANodeIsStillHandedOver) {
  occupy({3, 4}, 50ms);
  Client& holder = join();
  Call& lease = finish(holder.acquire(lock()));
  world.run_for(100ms);
  world.stop(0);
  Call& detach = finish(holder.hand_over(Goal::detach, lease));
  world.stop(1);
  EXPECT_TRUE(finish(join().hand_over(Goal::adopt, detach)).granted());
}

TEST_F(HandOver, AFrozenMinorityDelaysADetachByAMomentAndAnAdoptionNotAtAll) {
  Client& holder = join();
  Client& adopter = join();
  Call& lease = finish(holder.acquire(lock()));
  world.freeze(0, 1min);
  world.freeze(1, 1min);
  Call& detach = holder.hand_over(Goal::detach, lease);
  EXPECT_EQ(time_to_finish(detach), 32ms);
  EXPECT_EQ(time_to_finish(adopter.hand_over(Goal::adopt, detach)), 2ms);
}

TEST_F(HandOver, ALeaseWhoseKeysHaveGoneIsNotDetached) {
  Client& holder = join();
  Call& lease = finish(holder.acquire(lock()));
  step_all_node_clocks();
  EXPECT_TRUE(finish(holder.hand_over(Goal::detach, lease)).failed_with(Errc::lost));
  EXPECT_TRUE(finish(join().acquire(lock())).granted());
}

TEST_F(HandOver, AHandleThatNobodyAdoptsFreesTheLockAfterOneTtl) {
  Call& detach = detached();
  Client& waiter = join();
  Call& next = finish(waiter.acquire(lock(3s, forever)));
  // The waiter comes 10 ms later, and watches for the drift too.
  EXPECT_LE(next.ended.value() - detach.ended.value(), 3s + 50ms);
  finish(waiter.release(next));
  EXPECT_TRUE(finish(waiter.hand_over(Goal::adopt, detach)).failed_with(Errc::lost));
  EXPECT_FALSE(world.server(0).data().exists("a"));
}

TEST_F(HandOver, RenewalsByHandleKeepAWatcherOfItsRecordOut) {
  Call& detach = detached();
  const Call& waiter = join({.expiry = Expiry::watched}).acquire(lock(3s, forever));
  for (int step = 0; step < 5; ++step) {
    world.run_for(2s);
    EXPECT_TRUE(finish(join().hand_over(Goal::renew, detach)).succeeded());
  }
  // Now only the record protects it.
  step_all_node_clocks();
  world.run_for(2900ms);
  EXPECT_FALSE(waiter.ended);
}

TEST_F(HandOver, AnAdoptionThatTimesOutLeavesTheHandleAsItWasHoweverLateItArrives) {
  Call& detach = detached();
  Client& cut_off = join();
  for (core::Node node = 0; node < world.size(); ++node) {
    cut_off.link(node).partition(1s);
  }
  detach.request.value().terms = {.ttl = 600ms, .stop_margin = 0ms};
  EXPECT_TRUE(finish(cut_off.hand_over(Goal::adopt, detach)).failed_with(Errc::unavailable));
  detach.request.value().terms = {.ttl = 10s, .stop_margin = 0ms};
  EXPECT_TRUE(finish(join().hand_over(Goal::renew, detach)).succeeded());
  const Call& waiter = join().acquire(lock(3s, forever));
  world.run_for(9s);
  EXPECT_FALSE(waiter.ended);
  EXPECT_TRUE(finish(cut_off.hand_over(Goal::adopt, detach)).granted());
}

TEST_F(HandOver, AHandleThatOnlyALostNodeCouldVouchForIsNotCalledLost) {
  occupy({3, 4}, 1s);
  Call& detach = detached();
  Client& client = join();
  world.stop(0);
  EXPECT_TRUE(finish(client.hand_over(Goal::renew, detach)).failed_with(Errc::unavailable));
  EXPECT_TRUE(finish(client.hand_over(Goal::adopt, detach)).failed_with(Errc::unavailable));
  world.run_for(10ms);
  EXPECT_EQ(*world.server(1).data().get("a"), detach.handle.value().bid.token);
}

TEST_F(HandOver, AnAdoptersRenewalsRewriteARecordThatWasOftenRenewedByHandle) {
  Call& detach = detached();
  Client& client = join();
  for (int renewals = 0; renewals < 50; ++renewals) {
    finish(client.hand_over(Goal::renew, detach));
  }
  finish(client.hand_over(Goal::adopt, detach));
  world.run_for(10s);
  step_all_node_clocks();
  EXPECT_TRUE(finish(join().acquire(lock())).failed_with(Errc::busy));
}

TEST_F(HandOver, ADowngradeLetsEarlierReadersInAtOnceAndNoWriter) {
  Client& holder = join();
  Call& writing = finish(holder.acquire(fenced_lock()));
  Call& reader = join().acquire(lock(3s, forever, Kind::shared));
  const Call& writer = join().acquire(lock(3s, forever));
  world.run_for(10ms);
  Call& reading = holder.hand_over(Goal::downgrade, writing);
  EXPECT_EQ(time_to_finish(reading), 2ms);
  EXPECT_EQ(time_to_finish(reader), 4ms);
  EXPECT_FALSE(reading.lease->fence);
  world.run_for(10s);
  EXPECT_TRUE(reading.held());
  EXPECT_FALSE(writer.ended);
}

TEST_F(HandOver, ADowngradeDoesNotLiftMaxHold) {
  Client& holder = join();
  core::Request request = lock();
  request.terms.max_hold = 5s;
  Call& writing = finish(holder.acquire(request));
  world.run_for(4s);
  const Call& reading = holder.hand_over(Goal::downgrade, writing);
  world.run_for(1010ms);
  EXPECT_EQ(reading.loss, LossReason::max_hold);
}

class HandOverRules : public Safeguard {
 protected:
  void expect_violation_only_if_removed() {
    expects_violation = removed();
    EXPECT_EQ(world.judge.violation().value_or(Violation{}).rule, removed() ? "hand-over" : "");
  }
};

TEST_P(HandOverRules, AnAdoptionTakesNoVacantKey) {
  // The nodes would say that they had the token.
  tamper_if_removed([](core::Batch& batch, testing::Keyspace& data) {
    if (batch.is<core::command::Swap>()) {
      const std::string& token = std::get<core::command::Swap>(batch.commands.front()).old_token;
      if (!data.exists("a")) {
        data.set("a", token, 1000);
        data.set(keys::side_key(keys::record, "a"), token + " 1 1000 0");
      }
    }
  });
  Client& client = join();
  Call& detach = finish(client.hand_over(Goal::detach, finish(client.acquire(lock()))));
  finish(client.release(finish(client.hand_over(Goal::adopt, detach))));
  finish(client.hand_over(Goal::adopt, detach));
  expect_violation_only_if_removed();
}

INSTANTIATE_TEST_SUITE_P(KeptThenRemoved, HandOverRules, ::testing::Bool());

// With one swap, n3 and n4 would get the handle's token late, and make a quorum with n2, whose clock has stepped back.
TEST_F(HandOver, ASwapThatWasHeldUpDoesNotReviveAHandle) {
  Client& holder = join();
  Client& other = join();
  Call& lease = finish(holder.acquire(lock(1s)));
  holder.link(3).stall(1500ms);
  holder.link(4).stall(1500ms);
  Call& detach = finish(holder.hand_over(Goal::detach, lease));
  world.step_clock(2, -1h);
  finish(other.release(finish(other.acquire(lock(1s, forever)))));
  world.run_for(600ms);
  for (const core::Node node : {2U, 3U, 4U}) {
    const std::string* const token = world.server(node).data().get("a");
    EXPECT_EQ(token != nullptr && *token == detach.handle.value().bid.token, node == 2);
  }
  EXPECT_TRUE(finish(other.hand_over(Goal::adopt, detach)).failed_with(Errc::lost));
}

}  // namespace
}  // namespace redlock::sim
