#include "admin/calls.hpp"
#include "partitions/standing.hpp"
#include "sim/story.hpp"
#include "sim/workers.hpp"

namespace redlock::sim {
namespace {

class Sharing : public Story {
 protected:
  Worker& start(int count = 64) { return workers.emplace_back(world, join(), partition_of(count, 5s)); }

  /// Returns how long that took.
  Duration balance() {
    const Time began = world.now();
    EXPECT_TRUE(world.run_until([this] { return are_balanced(workers); }, 1min));
    return world.now() - began;
  }

  void start_balanced(int size, int count = 64) {
    for (int left = size; left > 0; --left) {
      start(count);
      balance();
    }
    world.run_for(1s);
  }

  std::size_t gains() const {
    std::size_t sum = 0;
    for (const Worker& worker : workers) {
      sum += worker.gains();
    }
    return sum;
  }

  std::deque<Worker> workers;
};

TEST_F(Sharing, EachWorkerThatJoinsMovesOnlyItsOwnShareWithinHalfASecond) {
  for (std::size_t size = 1; size <= 9; ++size) {
    const std::size_t before = gains();
    start();
    EXPECT_LE(balance(), 500ms) << size;
    world.run_for(6s);
    EXPECT_EQ(gains() - before, 64 / size);
  }
}

TEST_F(Sharing, AWorkerThatStopsIsReplacedAtOnceAndNothingElseMoves) {
  start_balanced(4);
  const std::size_t before = gains();
  workers[1].stop();
  finish(workers[1].run);
  EXPECT_LE(balance(), 100ms);
  world.run_for(6s);
  EXPECT_EQ(gains() - before, 16U);
}

// The crash comes at every eighth of the time between two renewals.
TEST_F(Sharing, AWorkerThatDiesIsReplacedWithinAboutATtl) {
  start_balanced(3);
  for (std::size_t eighth = 0; eighth < 8; ++eighth) {
    start_balanced(1);
    world.run_for(5s + (5000ms / 3 * eighth / 8));
    const std::size_t before = gains();
    workers[eighth].client.crash();
    EXPECT_LE(balance(), 6s) << eighth;
    world.run_for(6s);
    EXPECT_EQ(gains() - before, 16U);
  }
}

TEST_F(Sharing, APausedWorkerLosesItsPartitionsAndThenGetsAShareAgain) {
  start_balanced(2);
  workers[0].client.pause(20s);
  world.run_for(19s);
  EXPECT_EQ(workers[1].size(), 64U);
  world.run_for(1s);
  EXPECT_LE(balance(), 1s);
}

TEST_F(Sharing, AnOutageShorterThanTheLeasesMovesNothing) {
  start_balanced(3);
  const std::size_t before = gains();
  for (core::Node node = 0; node < 3; ++node) {
    world.freeze(node, 2s);
  }
  world.run_for(20s);
  EXPECT_TRUE(are_balanced(workers));
  EXPECT_EQ(gains(), before);
}

TEST_F(Sharing, WorkersOutlastALongOutageAndTheLossOfAllData) {
  start_balanced(3);
  for (core::Node node = 0; node < world.size(); ++node) {
    restart(node);
  }
  world.run_for(30s);
  EXPECT_EQ(workers[0].size(), 0U);
  EXPECT_LE(balance(), 35s);
}

TEST_F(Sharing, AWorkerThatNeverDrainsHoldsUpOnlyThosePartitions) {
  start_balanced(3);
  workers[0].drain_time = 1h;
  const Worker& fourth = start();
  world.run_for(20s);
  EXPECT_EQ(fourth.size(), 10U);
  workers[1].stop();
  world.run_for(20s);
  EXPECT_EQ(workers[0].size() + workers[2].size() + fourth.size(), 58U);
}

TEST_F(Sharing, OfTwoThatStartTogetherWithDifferentCountsOnlyOneEverHasPartitions) {
  for (Duration lag{}; lag < 8ms; lag += 500us) {
    Client& late = join();
    const Worker& first = start(3);
    world.run_for(lag);
    const Worker& second = workers.emplace_back(world, late, partition_of(4, 5s));
    world.run_for(5s);
    EXPECT_NE(first.gains() > 0, second.gains() > 0);
    EXPECT_TRUE((first.gains() > 0 ? second : first).run.failed_with(Errc::misconfigured));
    std::ranges::for_each(workers, &Worker::stop);
    world.run_for(1s);
  }
}

TEST_F(Sharing, AnotherCountWaitsForAWorkerWhoseKeysAClockStepHasTaken) {
  start_balanced(1, 3);
  step_all_node_clocks();
  const Worker& other = start(4);
  EXPECT_TRUE(world.run_until([&] { return workers[0].size() == 0 || other.gains() > 0; }, 10s));
  EXPECT_EQ(other.gains(), 0U);
  EXPECT_LE(balance(), 10s);
}

// The partition is gained late, so the pause outlasts the count's lease and not the partition's.
TEST_F(Sharing, AWorkerThatLosesItsCountLosesItsPartitionsAlsoWhileTheyDrain) {
  for (const bool has_stopped : {false, true}) {
    Worker& first = start(1);
    balance();
    Worker& second = start(1);
    second.drain_time = 20s;
    world.run_for(1s);
    first.stop();
    world.run_for(100ms);
    ASSERT_EQ(second.size(), 1U);
    if (has_stopped) {
      second.stop();
      world.run_for(100ms);
    }
    const Call& partition = second.client.calls().at(1);
    second.client.pause(3600ms);
    world.run_for(3610ms);
    EXPECT_LT(second.client.now(), partition.stop_at);
    EXPECT_TRUE(partition.lost);
    second.stop();
    world.run_for(30s);
  }
}

TEST_F(Sharing, TheCountOutlastsAClosedClientOnlyIfItHadPartitions) {
  for (const Duration drain_time : {0h, 1h}) {
    Worker& closed = start(2);
    closed.drain_time = drain_time;
    balance();
    closed.stop();
    world.run_for(10ms);
    finish(closed.client.close());
    Worker& other = start(3);
    world.run_for(3s);
    EXPECT_EQ(other.gains(), drain_time == 0h ? 3U : 0U);
    other.stop();
    world.run_for(1s);
  }
}

// The client is paused at each step of its joining, so once it takes in its first grant and the close in one turn.
TEST_F(Sharing, TheCountDoesNotOutlastAClosedClientForAPartitionThatItsCallerNeverGot) {
  for (Duration lag{}; lag < 1s; lag += 1ms) {
    Worker& closed = start(1);
    world.run_for(lag);
    if (closed.gains() > 0) {
      return;
    }
    closed.client.pause(20ms);
    world.run_for(10ms);
    finish(closed.client.close());
    Worker& other = start(3);
    world.run_for(3s);
    ASSERT_EQ(other.gains(), 3U) << in_millis(lag);
    other.stop();
    world.run_for(1s);
  }
  FAIL() << "no worker came as far as a partition";
}

TEST_F(Sharing, AnOutageShorterThanOutageWaitEndsNoJoining) {
  core::Request request = partition_of(2, 5s);
  request.outage_wait = 60s;
  for (Duration lag{}; lag < 6ms; lag += 1ms) {
    Worker& worker = workers.emplace_back(world, join(), request);
    world.run_for(lag);
    for (core::Node node = 0; node < 3; ++node) {
      world.freeze(node, 1500ms);
    }
    world.run_for(10s);
    EXPECT_EQ(worker.size(), 2U);
    worker.stop();
  }
}

TEST_F(Sharing, AWorkerThatNeverStaysDoesNotWaitForADeadWorkersRecord) {
  start_balanced(1, 2);
  workers[0].client.crash();
  world.run_for(6s);
  core::Request request = partition_of(2, 5s);
  request.wait = 100ms;
  const Worker& hasty = workers.emplace_back(world, join({.expiry = Expiry::watched}), request);
  world.run_for(1s);
  EXPECT_TRUE(hasty.run.failed_with(Errc::busy));
}

TEST_F(Sharing, AClassicWorkerIgnoresADeadWorkersRecord) {
  start_balanced(1, 2);
  workers[0].client.crash();
  world.run_for(6s);
  workers.emplace_back(world, join({.expiry = Expiry::classic}), partition_of(2, 5s));
  EXPECT_LE(balance(), 100ms);
}

TEST_F(Sharing, TheWaitLimitsOnlyTheFirstJoining) {
  core::Request request = partition_of(2, 5s);
  request.wait = 1s;
  const Worker& joined = workers.emplace_back(world, join(), request);
  balance();
  Client& late = join();
  for (core::Node node = 0; node < 3; ++node) {
    world.freeze(node, 20s);
  }
  const Worker& refused = workers.emplace_back(world, late, request);
  world.run_for(2s);
  EXPECT_TRUE(refused.run.failed_with(Errc::unavailable));
  world.run_for(18s);
  balance();
  EXPECT_TRUE(joined.is_running());
}

TEST_F(Sharing, OneWorkerTooManyIsRefusedAndMovesNothing) {
  core::Request other_worker = lock(60s, 0s, core::Kind::shared);
  other_worker.names = {"s:partition-workers"};
  Client& others = join();
  for (std::size_t left = core::Standing::max_workers - 1; left > 0; --left) {
    others.acquire(other_worker);
  }
  world.run_for(100ms);
  const Worker& last = start(200);
  world.run_for(1s);
  const Worker& extra = start(200);
  world.run_for(1s);
  EXPECT_EQ(last.size(), 1U);
  EXPECT_EQ(last.gains(), 1U);
  EXPECT_TRUE(extra.run.failed_with(Errc::overloaded));
}

TEST_F(Sharing, RaisedFencesReachEveryNameAndPartitionThoughAMinorityMissedTheRaise) {
  const core::NodeTime far = (world.wall_time() + 24h) / 1us;
  Client& client = join();
  world.freeze(0, 5s);
  world.freeze(1, 5s);
  ASSERT_TRUE(finish(client.query(admin::raise_fences(client.dispatcher(), far), 2)).succeeded());
  world.run_for(10s);
  world.freeze(3, 1h);
  world.freeze(4, 1h);
  world.run_for(5s);

  EXPECT_GT(finish(client.acquire(fenced_lock(3s, 10s))).lease->fence, far);
  const Worker& worker = workers.emplace_back(world, client, partition_of(2, 5s));
  balance();
  for (const Call& call : worker.client.calls()) {
    EXPECT_TRUE(!call.granted() || call.lease->fence > far);
  }
}

}  // namespace
}  // namespace redlock::sim
