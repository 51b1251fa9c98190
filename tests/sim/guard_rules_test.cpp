// Each rule of the stamp, the count of checks and the floors, and a schedule that breaks a guarantee without it.

#include "protocol/keys.hpp"
#include "sim/safeguard.hpp"

namespace redlock::sim {
namespace {

using core::Batch;
using core::BatchReply;
using core::Health;
using testing::Keyspace;

template <class Action>
void on_all_nodes(World& world, Action action) {
  for (core::Node node = 0; node < world.size(); ++node) {
    action(node);
  }
}

void save_all(World& world) {
  on_all_nodes(world, [&](core::Node node) { world.server(node).save(); });
}

void roll_back_all(World& world) {
  on_all_nodes(world, [&](core::Node node) { world.roll_back(node); });
}

TEST_P(Safeguard, NoUptimeEndsAGuard) {
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(lock())).granted());
  a.crash();
  on_all_nodes(world, [&](core::Node node) { world.cut_over(node); });
  distort_if_removed(believe_uptime);
  EXPECT_TRUE(finish(join().acquire(lock())).granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AStampsWatchedTimeIsNotCountedTwice) {
  tamper_if_removed(changing_checks([](core::command::CheckHealth& check) { check.watched *= 2; }));
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(lock(60s))).granted());
  a.crash();
  on_all_nodes(world, [&](core::Node node) { world.flush(node); });
  Client& watcher = join();
  world.run_for(33s);
  watcher.crash();
  EXPECT_TRUE(finish(join().acquire(lock())).granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, EachVoteShowsTheStamp) {
  Client& a = join();
  Client& b = join();
  ASSERT_TRUE(finish(a.acquire(lock())).granted());
  // A client's first attempt comes with a health check, which would find the flush too.
  ASSERT_TRUE(finish(b.acquire(lock())).failed_with(Errc::busy));
  world.run_for(10ms);
  on_all_nodes(world, [&](core::Node node) { world.flush(node); });
  distort_if_removed([](BatchReply& answer) { answer.memory = {.stamp = 1, .checks = {1000, 1000}}; });
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AStampThatASwapBringsBackIsVoid) {
  save_all(world);
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(lock())).granted());
  a.crash();
  on_all_nodes(world, [&](core::Node node) {
    world.server(node).swap_back();
    if (removed()) {
      world.server(node).reset_counters();
    }
  });
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AStampFromAFileIsVoid) {
  save_all(world);
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(lock())).granted());
  a.crash();
  on_all_nodes(world, [&](core::Node node) {
    world.stop(node);
    world.start(node, Disk::stale);
  });
  distort_if_removed(changing_guard_readings(
      [](core::GuardReading& reading, const core::ServerInfo& info) { reading.stamp.history = info.run_id + ":0"; }));
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

/// The nodes are saved, `b` has a health check, and another client takes the lock and dies. Then the nodes go back.
class Rollbacks : public Safeguard {
 protected:
  Rollbacks() {
    a_.acquire({.names = {"other"}});
    world.run_for(10ms);
    save_all(world);
    b.acquire({.names = {"another"}});
    world.run_for(10ms);
    EXPECT_TRUE(finish(a_.acquire(lock(30s))).granted());
    a_.crash();
    roll_back_all(world);
  }

  /// Each has a health check, so the shared count passes all that `b` has seen.
  void let_newcomers_pass() {
    for (int left = 5; left > 0; --left) {
      join().crash();
    }
  }

  Client& b = join();

 private:
  Client& a_ = join();
};

TEST_P(Rollbacks, ShowInEachVote) {
  distort_if_removed([](BatchReply& answer) { answer.memory.checks = {1000, 1000}; });
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Rollbacks, ShowEvenIfNewcomersHaveRaisedTheCount) {
  let_newcomers_pass();
  distort_if_removed([](BatchReply& answer) { answer.memory.checks.own = answer.memory.checks.now; });
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Rollbacks, StillShowAfterAHealthCheckWhoseReplyIsLost) {
  tamper_if_removed(changing_checks([](core::command::CheckHealth& check) { check.known_checks = {}; }));
  let_newcomers_pass();
  on_all_nodes(world, [&](core::Node node) { b.link(node).lose_replies(); });
  world.run_for(10s);
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Rollbacks, AreToldToTheNodeForNewProcesses) {
  tamper_if_removed(changing_checks([](core::command::CheckHealth& check) { check.new_stamp = {}; }));
  world.run_for(2100ms);
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

INSTANTIATE_TEST_SUITE_P(Mutation, Rollbacks, ::testing::Bool(),
                         [](const auto& run) { return run.param ? "Removed" : "InPlace"; });

// Without the safeguard the running client guards the nodes only for itself.
TEST_P(Safeguard, AnEarlierStampThatComesBackIsReplaced) {
  save_all(world);
  on_all_nodes(world, [&](core::Node node) { world.flush(node); });
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(lock(30s))).granted());
  roll_back_all(world);
  tamper_if_removed(changing_checks([](core::command::CheckHealth& check) { check.new_stamp = {}; }));
  world.run_for(2100ms);
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

// Without the safeguard the rival learns nothing from a health check that finds no stamp.
TEST_P(Safeguard, AClientThatFoundNoStampBelievesNoOldOne) {
  save_all(world);
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(lock(30s))).granted());
  a.crash();
  on_all_nodes(world, [&](core::Node node) { world.flush(node); });
  // The nodes get no new stamp, and go back before the rival has seen any.
  world.setup.tamper = changing_checks([](core::command::CheckHealth& check) { check.new_stamp = {}; });
  distort_if_removed(changing_replies<Health>([](Health& health) {
    health.guard = health.guard && health.guard->stamp.id != 0 ? health.guard : std::nullopt;
  }));
  Client& b = join();
  roll_back_all(world);
  world.run_for(2100ms);
  finish(b.acquire(lock(3s, 1s)));
  expect_double_grant_only_if_removed();
}

// The nodes' clocks were an hour fast. After they are corrected, the nodes restart one by one.
TEST_P(Safeguard, AGuardedNodeGetsTheOthersFloors) {
  tamper_if_removed(copy_no_floor);
  world.step_node_clocks(1h);
  Client& client = join();
  finish(client.release(finish(client.acquire(fenced_lock()))));
  world.step_node_clocks(-1h);
  on_all_nodes(world, [&](core::Node node) {
    restart(node);
    world.run_for(61s);
  });
  EXPECT_TRUE(finish(join().acquire(fenced_lock())).granted());
  EXPECT_EQ(world.clients().back().calls().back().lease->fence < client.calls().front().lease->fence, removed());
}

TEST_P(Safeguard, ANamesOwnFloorDoesNotHideTheCopiedOne) {
  // A node may have more old floors than it has had time to remove. Without the safeguard, only such a one counts.
  world.setup.tamper = [](Batch& batch, Keyspace& data) {
    if (batch.is<core::command::Set>() && !data.zscore(keys::side_key(keys::floors), "a")) {
      data.zadd(keys::side_key(keys::floors), 1, "a");
      if (removed()) {
        data.zrem(keys::side_key(keys::floors), "");
      }
    }
  };
  Client& client = join();
  finish(client.release(finish(client.acquire(fenced_lock()))));
  world.run_for(10ms);
  save_all(world);
  world.step_node_clocks(1h);
  world.run_for(3s);
  finish(client.release(finish(client.acquire(fenced_lock()))));
  world.run_for(10ms);
  world.step_node_clocks(-1h);
  for (const core::Node node : {0U, 1U, 2U}) {
    world.stop(node);
    world.start(node, Disk::stale);
  }
  world.run_for(62s);
  EXPECT_TRUE(finish(client.acquire(fenced_lock())).granted());
  expect_violation_only_if_removed("fences");
}

}  // namespace
}  // namespace redlock::sim
