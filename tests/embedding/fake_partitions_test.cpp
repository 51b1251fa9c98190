// Partitions on `FakeNodes`, where the time of each step is exact, and beside an executor that is late or gives up.

#include <vector>

#include "manual_executor.hpp"
#include "redlock/inspect.hpp"
#include "redlock/testing.hpp"
#include "support/matchers.hpp"
#include "support/partition_worker.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class FakePartitions : public ::testing::Test {
 protected:
  bool has_owner() const { return Partitions(client, "symbols", 1).owners().value().front().has_value(); }

  testing::FakeNodes nodes;
  const Client client = nodes.open();
  std::stop_source stop;
  ManualExecutor loop;
};

TEST_F(FakePartitions, AreSharedAndAreGainedAgainAfterAForcedLoss) {
  const PartitionWorker first(client, "symbols", 5);
  nodes.advance(1s);
  const PartitionWorker second(nodes.open(), "symbols", 5);
  nodes.advance(1min);
  EXPECT_EQ(first.size(), 3U);
  EXPECT_EQ(second.size(), 2U);

  nodes.force_loss("symbols");
  nodes.advance(2s);
  EXPECT_EQ(first.size(), 3U);
  EXPECT_EQ(first.gains(), 5 + 3);
  EXPECT_EQ(second.gains(), 2 + 2);
}

TEST_F(FakePartitions, OneThatIsAlwaysDroppedIsClaimedAtMostTwiceASecond) {
  int gains = 0;
  Partitions(client, "symbols", 1, {.stop = stop.get_token()}).async_run([&](const Partition&) { ++gains; }, {});
  nodes.advance(10s);
  stop.request_stop();
  nodes.advance(0s);
  EXPECT_GE(gains, 10);
  EXPECT_LE(gains, 21);
}

TEST_F(FakePartitions, OneThatIsLostBeforeALateExecutorRunsIsNotPassedOn) {
  std::vector<Partition> kept;
  Outcome<void> outcome;
  Partitions(nodes.open({.executor = loop.executor()}), "symbols", 1, {.stop = stop.get_token()})
      .async_run([&](Partition partition) { kept.push_back(std::move(partition)); }, outcome.callback());
  nodes.advance(1s);
  nodes.force_loss("symbols");
  nodes.advance(2s);
  ASSERT_EQ(loop.run(), 1U);
  EXPECT_TRUE(kept.empty());
  nodes.advance(0s);
  loop.run();
  ASSERT_EQ(kept.size(), 1U);
  EXPECT_TRUE(kept[0].valid());

  stop.request_stop();
  nodes.advance(0s);
  loop.run();
  EXPECT_TRUE(succeeded(outcome.get()));
}

TEST_F(FakePartitions, AWorkerLeavesWhenItsExecutorDropsATask) {
  const Client hosted = nodes.open({.executor = loop.executor()});
  Partitions(hosted, "symbols", 1).async_run([](const Partition&) { FAIL(); }, {});
  nodes.advance(1s);
  ASSERT_TRUE(has_owner());
  loop.take();
  nodes.advance(1s);
  EXPECT_FALSE(has_owner());
  EXPECT_TRUE(list_locks(client, "").value().empty());
}

}  // namespace
}  // namespace redlock::support
