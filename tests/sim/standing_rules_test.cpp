// The rules by which the notice of a grant counts as a vote.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>

#include "calls/dispatcher.hpp"
#include "protocol/keys.hpp"
#include "sim/safeguard.hpp"

namespace redlock::sim {
namespace {

using core::GrantNotice;

// Another library's lock ends on these nodes, and somebody's late clean-up then passes the key on.
void pass_on(World& world, std::initializer_list<core::Node> nodes) {
  const auto bid = std::make_shared<core::Bid>(core::Bid{.names = {"a"}, .token = "foreign"});
  for (const core::Node node : nodes) {
    world.server(node).execute({.commands = {core::command::Release{bid}}});
  }
}

TEST_P(Safeguard, AGrantCountsFromTheClaimThatGaveTheNodeItsToken) {
  if (removed()) {
    world.setup.distort_grant = [](GrantNotice& notice) { ++notice.version; };
  }
  world.setup.config.expiry = Expiry::classic;
  Client& waiter = join();
  Client& rival = join();
  occupy({0, 1, 2, 3, 4}, 1h);
  core::Request request = lock(400ms, forever);
  request.terms.auto_renew = false;
  const Call& lease = waiter.acquire(request);
  world.run_for(3ms);

  // The notices come after the waiter has sent its next claim, which no node gets.
  for (core::Node node = 0; node < world.size(); ++node) {
    waiter.link(node).stall(1h);
    waiter.link(node).stall_notices(45ms);
  }
  pass_on(world, {0, 1, 2, 3, 4});
  world.run_for(401ms);
  EXPECT_TRUE(lease.granted());
  EXPECT_TRUE(finish(rival.acquire(lock())).granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ATokenIsNotUsedAgainAfterItsCleanUp) {
  // To a waiter that kept its token, a notice for the old one would look like a notice for the latest.
  const auto latest_token = std::make_shared<std::string>();
  tamper_if_removed(changing_commands<core::command::Claim>(
      [latest_token](const core::command::Claim& claim) { *latest_token = claim.ballot.bid->token; }));
  Client& older = join_and_lock();
  Client& waiter = join_and_lock();
  occupy({0, 1, 2, 3, 4}, 1h);
  for (core::Node node = 0; node < world.size(); ++node) {
    older.link(node).stall(5ms);
  }
  const Call& lease = older.acquire(lock(3s, forever));
  world.run_for(1ms);
  waiter.acquire(lock(3s, forever));
  world.run_for(3ms);

  // The waiter hears of one grant only, so it gives all of them back, and the nodes pass them on to the older ticket.
  for (const core::Node node : {1U, 2U, 3U, 4U}) {
    waiter.link(node).stall_notices(15ms);
  }
  pass_on(world, {0, 1, 2, 3, 4});
  world.run_for(12ms);
  EXPECT_TRUE(lease.granted());
  if (removed()) {
    world.setup.distort_grant = [latest_token](GrantNotice& notice) { notice.token = *latest_token; };
  }
  world.run_for(10ms);
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AQuorumAgreesOnTheFenceOfAGrant) {
  const core::NodeTime floor = world.server(0).time() + 10'000'000;
  if (removed()) {
    world.setup.distort_grant = [floor](GrantNotice& notice) { notice.fence = floor + 1; };
  }
  Client& waiter = join();
  occupy({0, 1, 2, 3, 4}, 1h);
  world.server(0).data().zadd(keys::side_key(keys::floors), floor, "a");
  Call& lease = waiter.acquire(fenced_lock(3s, forever));
  world.run_for(3ms);
  pass_on(world, {0, 1, 2, 3, 4});
  finish(waiter.release(finish(lease)));

  world.stop(0);
  EXPECT_TRUE(finish(waiter.acquire(fenced_lock())).granted());
  expect_violation_only_if_removed("fences");
}

// A holder has n0 to n2, and n2 has lost that. Then n2 to n4 grant a waiter's claim, and only their notices reach it.
void grant_on_a_node_that_has_forgotten(World& world, Client& waiter, const core::Request& request) {
  for (const core::Node node : {2U, 3U, 4U}) {
    world.server(node).data().set("a", "foreign", 1000);
  }
  waiter.link(2).lose_replies();
  waiter.acquire(request);
  world.run_for(3ms);
  pass_on(world, {2, 3, 4});
  world.run_for(3ms);
}

TEST_P(Safeguard, AGrantShowsTheStamp) {
  Client& holder = join();
  Client& waiter = join();
  if (removed()) {
    world.setup.distort_grant = [stamp = world.server(2).stamp().id](GrantNotice& notice) {
      notice.memory = notice.memory.stamp == 0 ? core::Memory{stamp, {1000, 1000}} : notice.memory;
    };
  }
  occupy({3, 4}, 100ms);
  ASSERT_TRUE(finish(holder.acquire(claimed_lock())).granted());
  world.flush(2);
  grant_on_a_node_that_has_forgotten(world, waiter, lock(3s, forever));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AGrantShowsTheCountOfChecks) {
  if (removed()) {
    world.setup.distort_grant = [](GrantNotice& notice) { notice.memory.checks = {1000, 1000}; };
  }
  Client& holder = join();
  Client& waiter = join();
  world.server(2).save();
  world.run_for(3s);
  occupy({3, 4}, 100ms);
  ASSERT_TRUE(finish(holder.acquire(claimed_lock())).granted());
  world.roll_back(2);
  grant_on_a_node_that_has_forgotten(world, waiter, lock(3s, forever));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AGrantComesOnAConnectionThatIsOlderThanItsClaim) {
  Client& waiter = join_and_lock();
  Client& holder = join_and_lock();
  // The waiter's next health check is about to open a closed connection for notices again.
  world.run_for(waiter.dispatcher().nodes.next_upkeep() - waiter.now() - 10ms);
  occupy({0, 1, 2, 3, 4}, 1h);
  waiter.acquire(lock(3s, forever));
  world.run_for(3ms);
  waiter.link(2).stall(1h);
  world.server(2).data().del("a");
  world.server(2).save();
  world.server(0).data().del("a");
  world.server(1).data().del("a");
  holder.link(3).partition(1h);
  holder.link(4).partition(1h);
  ASSERT_TRUE(finish(holder.acquire(lock())).granted());

  // The restart brings back the stamp and the claim. Without the rule it is as if the old connection had lasted.
  world.stop(2, true);
  world.start(2, Disk::stale);
  world.server(2).execute({.commands = {core::command::LoadScripts{}}});
  if (removed()) {
    world.server(2).subscribe(waiter.wake_channel(), this, [&waiter](const std::string& message) {
      waiter.post([&waiter, message] { waiter.engine().on_notice(2, message, waiter.now()); });
    });
  } else {
    waiter.post([&waiter] { waiter.engine().on_closed(2, core::Purpose::notices, {"reset"}, waiter.now()); });
  }
  world.run_for(10ms);
  pass_on(world, {2, 3, 4});
  world.run_for(3ms);
  EXPECT_EQ(world.judge.tally.grant_notices, removed() ? 2U : 3U);
  expect_double_grant_only_if_removed();
}

}  // namespace
}  // namespace redlock::sim
