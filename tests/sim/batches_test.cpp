// The records of a large batch share one entry in the index, and G9 must hold for them too.

#include <algorithm>
#include <string>
#include <vector>

#include "protocol/keys.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

// The parameter is the callers' wait, which decides whether they send plain SETs or claims.
class ListedBatch : public Story, public ::testing::WithParamInterface<Millis> {
 protected:
  // The names have all that could confuse a list of them.
  static std::string name(std::size_t number) { return fmt::format("{}:2:a b\n", number); }

  std::vector<Call*> take(Client& client, std::size_t first, std::size_t count) {
    std::vector<Call*> calls;
    for (std::size_t number = first; number < first + count; ++number) {
      core::Request request = lock(3s, GetParam());
      request.names = {name(number)};
      calls.push_back(&client.acquire(request));
    }
    world.run_for(200ms);
    return calls;
  }

  void release(Client& client, const std::vector<Call*>& calls) {
    for (Call* const call : calls) {
      if (call->granted()) {
        client.release(*call);
      }
    }
    world.run_for(10ms);
  }

  testing::Keyspace& data() { return world.server(0).data(); }
  std::size_t batches() { return data().members(keys::side_key(keys::batches)).size(); }
  std::size_t entries() { return data().members(keys::side_key(keys::index)).size(); }

  Client& holder = join_and_lock();
};

TEST_P(ListedBatch, HasOneEntryWhichGoesWithItsLastLease) {
  const std::vector<Call*> calls = take(holder, 0, 20);
  EXPECT_EQ(batches(), 1U);
  EXPECT_EQ(entries(), 0U);
  release(holder, {calls.begin() + 1, calls.end()});
  EXPECT_EQ(batches(), 1U);
  release(holder, {calls.front()});
  EXPECT_FALSE(world.server(0).has_records());
}

TEST_P(ListedBatch, ASmallOneHasAnEntryForEachLease) {
  take(holder, 0, 7);
  EXPECT_EQ(batches(), 0U);
  EXPECT_EQ(entries(), 7U);
}

TEST_P(ListedBatch, ARenewalMovesALeaseToTheIndex) {
  const std::vector<Call*> calls = take(holder, 0, 20);
  world.run_for(820ms);
  EXPECT_EQ(batches(), 0U);
  EXPECT_EQ(entries(), 20U);
  release(holder, calls);
  EXPECT_FALSE(world.server(0).has_records());
}

TEST_P(ListedBatch, RefusalsLeaveNothingBehind) {
  Client& rival = join_and_lock();
  const std::vector<Call*> calls = take(holder, 0, 20);
  const std::vector<Call*> overlapping = take(rival, 10, 20);
  EXPECT_EQ(std::ranges::count_if(overlapping, &Call::granted), 10);
  EXPECT_FALSE(take(rival, 0, 1).front()->granted());
  release(rival, overlapping);
  release(holder, calls);
  EXPECT_FALSE(world.server(0).has_records());
}

TEST_P(ListedBatch, AWaiterBehindOneOfItsLeasesIsServedByTheRelease) {
  const std::vector<Call*> calls = take(holder, 0, 20);
  for (const Expiry expiry : {Expiry::confirmed, Expiry::classic}) {
    const std::size_t number = expiry == Expiry::classic ? 1 : 0;
    core::Request request = lock(3s, forever);
    request.names = {name(number)};
    Call& next = join({.expiry = expiry}).acquire(request);
    world.run_for(10ms);
    holder.release(*calls[number]);
    EXPECT_EQ(time_to_finish(next), 2ms);
  }
}

TEST_F(Story, AWaiterIsWokenBehindABatchThatHasJumpedTheQueue) {
  Client& jumper = join_and_lock();
  Client& first = join();
  occupy({0, 1, 2, 3, 4}, 1h);
  const Call& cancelled = first.acquire(lock(3s, forever));
  world.run_for(3ms);
  Call& next = join().acquire(lock(3s, forever));
  world.run_for(3ms);
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).data().del("a");
  }
  Call& lease = jumper.acquire(lock());
  for (int other = 0; other < 7; ++other) {
    core::Request request = lock();
    request.names = {std::to_string(other)};
    jumper.acquire(request);
  }
  ASSERT_TRUE(finish(lease).granted());
  first.cancel(cancelled);
  world.run_for(2ms);
  jumper.release(lease);
  EXPECT_EQ(time_to_finish(next), 2ms);
}

TEST_P(ListedBatch, ALeaseThatIsReleasedTwiceInOneCallCountsOnce) {
  const std::vector<Call*> calls = take(holder, 0, 8);
  release(holder, {calls.begin() + 2, calls.end()});
  const core::command::Release twice{core::Holding::bid_of(calls[0]->lease)};
  world.server(0).execute({.commands = {twice, twice}});
  EXPECT_EQ(batches(), 1U);
}

TEST_P(ListedBatch, TheRecordsOfADeadHolderAreGoneAfterOneAndAHalfTtl) {
  join_and_lock();
  const std::vector<Call*> calls = take(holder, 0, 400);
  release(holder, {calls.begin(), calls.begin() + 100});
  ASSERT_GT(batches(), 2U);
  holder.crash();
  EXPECT_TRUE(world.run_until([&] { return !world.server(0).has_records(); }, 4500ms - 200ms));
}

TEST_P(ListedBatch, SoAreThoseOfAHolderWhoseClockWasFarAhead) {
  join_and_lock();
  holder.step_wall_clock(24h);
  take(holder, 0, 20);
  holder.crash();
  EXPECT_TRUE(world.run_until([&] { return !world.server(0).has_records(); }, 4500ms));
}

INSTANTIATE_TEST_SUITE_P(Wait, ListedBatch, ::testing::Values(0ms, 10ms),
                         [](const auto& run) { return run.param == 0ms ? "Sets" : "Claims"; });

}  // namespace
}  // namespace redlock::sim
