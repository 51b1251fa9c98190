#include <map>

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

TEST(Crowd, LeasesTakenInOneBurstAreNotRenewedInOne) {
  constexpr std::size_t leases = 2000;
  Tally tally;
  World world({.config = {.nodes = {"node"}}, .latency = {}}, 1, tally, false);
  Client& client = world.add_client();
  for (std::size_t name = 0; name < leases; ++name) {
    const Call& call = client.acquire({.names = {std::to_string(name)}, .terms = {.ttl = 3s, .stop_margin = 300ms}});
    ASSERT_TRUE(world.run_until([&] { return call.granted(); }, 0s));
  }
  world.run_for(1s);

  std::map<Time, std::size_t> first_renewals;
  for (const Call& call : client.calls()) {
    ++first_renewals[call.renewals.at(0)];
  }
  for (const auto& [time, at_once] : first_renewals) {
    // The first thousand are no crowd, and share the last slot.
    EXPECT_LE(at_once, time == first_renewals.rbegin()->first ? 1016U : 16U);
  }
}

TEST_F(Leases, AreLostExactlyStopMarginBeforeValidityEnds) {
  const Call& lease = finish(join().acquire(lock()));
  for (const core::Node node : {0U, 1U, 2U}) {
    world.freeze(node, 5s);
  }
  world.run_for(10s);
  EXPECT_EQ(lease.lost, lease.valid_until - 300ms);
  EXPECT_EQ(lease.loss, LossReason::expired);
  EXPECT_TRUE(lease.renewals.empty());
}

TEST_F(Leases, EndAtMaxHold) {
  core::Request request = lock();
  request.terms.max_hold = 7s;
  const Call& lease = finish(join().acquire(request));
  world.run_for(10s);
  EXPECT_EQ(lease.lost, *lease.ended + 7s);
  EXPECT_EQ(lease.loss, LossReason::max_hold);
}

TEST_F(Leases, AFrozenMajorityIsUnavailableAtNodeTimeout) {
  Client& client = join();
  for (const core::Node node : {0U, 1U, 4U}) {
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
  for (core::Node node = 0; node < world.size(); ++node) {
    restart(node);
    world.run_for(3100ms);
  }
  EXPECT_TRUE(lease.held());
}

TEST_F(Leases, OneThatAQuorumLacksIsLostNotRetaken) {
  Client& client = join();
  const Call& lease = finish(client.acquire(lock()));
  for (const core::Node node : {0U, 1U, 2U}) {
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

TEST_F(Guard, CountsFromFirstSightOfTheStampWhateverTheUptime) {
  restart(0);
  world.run_for(10s);
  EXPECT_GE(join().engine().stats().nodes[0].guard_left, guard_period - 4ms);
}

TEST_F(Guard, CountsFromFirstSightOfANewRunIdWhateverTheUptime) {
  Client& client = join();
  // A connection that has lasted is opened again at once.
  world.run_for(1s);
  for (const core::Node node : {0U, 1U, 2U}) {
    restart(node);
    world.step_clock(node, 1h);
  }
  // A node that has lost its scripts and its stamp takes three round trips.
  const Time seen = world.now() + 1ms + 6ms;
  world.run_for(1s);
  const Call& refused = finish(client.acquire(lock()));
  ASSERT_TRUE(refused.failed_with(Errc::unavailable));
  EXPECT_EQ(refused.error->retry_after(), seen + guard_period - world.now());
  EXPECT_EQ(finish(client.acquire(lock(3s, forever))).ended, seen + guard_period + 2ms);
}

TEST_F(Batches, NoCommandOvertakesAnotherOnItsKey) {
  Client& client = join();
  Call& first = finish(client.acquire(lock()));
  core::Request other = lock();
  other.names = {"b"};
  client.acquire(other);
  client.release(first);
  // A batch of SETs is open already, but it goes out before the release.
  EXPECT_TRUE(finish(client.acquire(lock())).granted());
}

TEST_F(Batches, AnAcquireThatOvertookAReleaseAfterAScriptFlushTriesAgain) {
  Client& client = join();
  Call& first = finish(client.acquire(lock()));
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).flush_scripts();
  }
  const Call& release = client.release(first);
  EXPECT_TRUE(finish(client.acquire(lock())).granted());
  EXPECT_TRUE(release.succeeded());
}

TEST_F(Story, AFencedTryOutlastsTheLossOfItsScript) {
  Client& client = join();
  finish(client.release(finish(client.acquire(fenced_lock()))));
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).flush_scripts();
  }
  EXPECT_TRUE(finish(client.acquire(fenced_lock())).granted());
}

}  // namespace
}  // namespace redlock::sim
