#include "protocol/engine.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

using Leases = Story;
using Guard = Story;
using Batches = Story;

// Of a TTL of 3 s: less 1% and 2 ms.
constexpr Duration validity = 2968ms;

TEST_F(Leases, ValidityCountsFromTheStartOfTheRound) {
  Client& client = join();
  const Time start = world.now();
  const Call& lease = finish(client.acquire(lock()));
  EXPECT_EQ(lease.ended, start + 2ms);
  EXPECT_EQ(lease.valid_until, start + validity);
}

TEST_F(Leases, AreRenewedAfterAThirdOfTheTtlOrALittleSooner) {
  Client& client = join();
  const Time start = world.now();
  const Call& lease = finish(client.acquire(lock()));
  world.run_for(1500ms);
  ASSERT_EQ(lease.renewals.size(), 1U);
  const Time sent = lease.renewals[0] - 2ms;
  EXPECT_LE(sent, start + 1s);
  EXPECT_GT(sent, start + 1s - (1000ms / 256));
  EXPECT_EQ(lease.valid_until, sent + validity);
}

// On the bare engine, since the judge's work grows with the square of the leases.
TEST(Crowd, LeasesTakenInOneBurstAreNotRenewedInOne) {
  constexpr std::size_t leases = 2000;
  const protocol::Instant start(1h);
  protocol::Engine engine({.nodes = {"node"}, .restart_guard = false}, [] { return 0U; }, start);
  engine.on_checkup(0, {.asked = start}, start);
  for (protocol::Id call = 1; call <= leases; ++call) {
    const protocol::Terms terms{.ttl = 3s, .stop_margin = 300ms};
    engine.acquire(call, {.names = {std::to_string(call)}, .terms = terms}, start);
    engine.take_batches();
    engine.on_reply(0, {.verdict = protocol::Verdict::yes}, start);
  }

  std::size_t renewed = 0;
  for (protocol::Instant now = start; now <= start + 1s; now = engine.next_deadline()) {
    engine.on_time(now);
    std::size_t at_once = 0;
    for (const auto& batch : engine.take_batches()) {
      at_once += batch->commands.size();
    }
    renewed += at_once;
    // The first thousand are no crowd, and share the last slot.
    EXPECT_LE(at_once, renewed == leases ? 1016U : 16U);
    for (; at_once > 0; --at_once) {
      engine.on_reply(0, {.verdict = protocol::Verdict::yes}, now);
    }
  }
  EXPECT_EQ(renewed, leases);
}

TEST_F(Leases, AreLostExactlyStopMarginBeforeValidityEnds) {
  const Call& lease = finish(join().acquire(lock()));
  for (const protocol::Node node : {0U, 1U, 2U}) {
    world.freeze(node, 5s);
  }
  world.run_for(10s);
  EXPECT_EQ(lease.lost, lease.valid_until - 300ms);
  EXPECT_EQ(lease.loss, LossReason::expired);
  EXPECT_TRUE(lease.renewals.empty());
}

TEST_F(Leases, EndAtMaxHold) {
  protocol::Request request = lock();
  request.terms.max_hold = 7s;
  const Call& lease = finish(join().acquire(request));
  world.run_for(10s);
  EXPECT_EQ(lease.lost, *lease.ended + 7s);
  EXPECT_EQ(lease.loss, LossReason::max_hold);
}

TEST_F(Leases, AFrozenMajorityIsUnavailableAtNodeTimeout) {
  Client& client = join();
  for (const protocol::Node node : {0U, 1U, 4U}) {
    world.freeze(node, 1h);
  }
  Call& call = client.acquire(lock());
  EXPECT_EQ(time_to_finish(call), 500ms);
  ASSERT_TRUE(call.failed_with(Errc::unavailable));
  EXPECT_NE(call.error->message().find("(n0, n1, n4: no answer in time)"), std::string::npos);
}

TEST_F(Leases, AFrozenMinorityCostsNoTimeAndGetsNoMoreAfterNodeTimeout) {
  Client& client = join();
  world.freeze(0, 1h);
  world.freeze(1, 1h);
  for (int cycle = 0; cycle < 300; ++cycle) {
    Call& lease = client.acquire(lock());
    ASSERT_EQ(time_to_finish(lease), 2ms);
    ASSERT_EQ(time_to_finish(client.release(lease)), 2ms);
  }
  EXPECT_EQ(client.link(0).commands_sent(), 500ms / 2ms);
  EXPECT_EQ(client.link(2).commands_sent(), 600U);
}

TEST_F(Leases, OneWonOnABareQuorumSurvivesTheDeathOfANode) {
  occupy({3, 4}, 100ms);
  const Call& lease = finish(join().acquire(lock()));
  world.stop(0);
  world.run_for(10s);
  EXPECT_TRUE(lease.held());
}

TEST_F(Leases, SurviveARollingRestart) {
  world.setup.config.max_ttl = 3s;
  const Call& lease = finish(join().acquire(lock()));
  for (protocol::Node node = 0; node < world.size(); ++node) {
    restart(node);
    world.run_for(3100ms);
  }
  EXPECT_TRUE(lease.held());
}

TEST_F(Leases, OneThatAQuorumLacksIsLostNotRetaken) {
  Client& client = join();
  const Call& lease = finish(client.acquire(lock()));
  for (const protocol::Node node : {0U, 1U, 2U}) {
    world.server(node).data().del("a");
  }
  EXPECT_TRUE(finish(client.extend(lease, 3s)).failed_with(Errc::lost));
  EXPECT_EQ(lease.loss, LossReason::taken);
}

TEST_F(Leases, AShortExtensionShortensNothing) {
  Client& client = join();
  const Call& lease = finish(client.acquire(lock()));
  const Time before = lease.valid_until;
  EXPECT_TRUE(finish(client.extend(lease, 100ms)).succeeded());
  EXPECT_EQ(lease.valid_until, before);
  EXPECT_EQ(world.server(0).data().pttl("a"), 2997);
}

// For a max_ttl of 60 s: plus 1% and 2 ms.
constexpr Millis guard_period = 60'602ms;

TEST_F(Guard, TrustsUptimeLessOneSecondOnFirstContact) {
  restart(0);
  world.run_for(10s);
  EXPECT_EQ(join().engine().status(0).guard_left, guard_period - 9s - 2ms);
}

TEST_F(Guard, CountsFromFirstSightIfUptimeIsNegative) {
  world.step_clock(0, -2h);
  EXPECT_EQ(join().engine().status(0).guard_left, guard_period - 2ms);
}

TEST_F(Guard, CountsFromFirstSightOfANewRunIdWhateverTheUptime) {
  Client& client = join();
  for (const protocol::Node node : {0U, 1U, 2U}) {
    restart(node);
    world.step_clock(node, 1h);
  }
  const Time seen = world.now() + 1ms + world.setup.reconnect_delay + 2ms;
  world.run_for(1s);
  const Call& refused = finish(client.acquire(lock()));
  ASSERT_TRUE(refused.failed_with(Errc::unavailable));
  EXPECT_EQ(refused.error->retry_after(), seen + guard_period - world.now());
  EXPECT_EQ(finish(client.acquire(lock(3s, forever))).ended, seen + guard_period + 2ms);
}

TEST_F(Batches, NoCommandOvertakesAnotherOnItsKey) {
  Client& client = join();
  Call& first = finish(client.acquire(lock()));
  protocol::Request other = lock();
  other.names = {"b"};
  client.acquire(other);
  client.release(first);
  // A batch of SETs is open already, but it goes out before the release.
  EXPECT_TRUE(finish(client.acquire(lock())).granted());
}

TEST_F(Batches, AnAcquireThatOvertookAReleaseAfterAScriptFlushTriesAgain) {
  Client& client = join();
  Call& first = finish(client.acquire(lock()));
  for (protocol::Node node = 0; node < world.size(); ++node) {
    world.server(node).flush_scripts();
  }
  const Call& release = client.release(first);
  EXPECT_TRUE(finish(client.acquire(lock())).granted());
  EXPECT_TRUE(release.succeeded());
}

}  // namespace
}  // namespace redlock::sim
