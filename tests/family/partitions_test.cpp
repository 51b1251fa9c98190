#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <set>
#include <stdexcept>

#include "family.hpp"
#include "redlock/inspect.hpp"
#include "support/partition_worker.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Partitioning : public Family {
 protected:
  /// Each has a client of its own. The ttl is so long that a test which waits it out fails.
  PartitionWorker& join(int count = 64, LockOptions options = {.ttl = 60s}) {
    return workers.emplace_back(nodes.open(), "symbols", count, std::move(options));
  }

  /// Waits for these shares, in the order of joining, and checks that no partition is in two of them.
  [[nodiscard]] bool shares_become(const std::vector<std::size_t>& wanted) {
    return eventually([&] {
      std::vector<std::size_t> shares;
      std::set<int> indexes;
      std::size_t total = 0;
      for (const PartitionWorker& worker : workers) {
        const auto fences = worker.fences();
        shares.push_back(fences.size());
        total += fences.size();
        for (const auto& [index, fence] : fences) {
          indexes.insert(index);
        }
      }
      return shares == wanted && indexes.size() == total;
    });
  }

  [[nodiscard]] bool three_have_joined() {
    join();
    bool settled = shares_become({64});
    join();
    settled = settled && shares_become({32, 32});
    join();
    return settled && shares_become({22, 21, 21});
  }

  int gains() const {
    int sum = 0;
    for (const PartitionWorker& worker : workers) {
      sum += worker.gains();
    }
    return sum;
  }

  std::deque<PartitionWorker> workers;
};

TEST_F(Partitioning, AFourthWorkerMovesOnlyItsOwnShareAndEachWithAHigherFence) {
  ASSERT_TRUE(three_have_joined());
  std::map<int, std::int64_t> before;
  for (const PartitionWorker& worker : workers) {
    before.merge(worker.fences());
  }
  const int gains_before = gains();

  const PartitionWorker& fourth = join();
  ASSERT_TRUE(shares_become({16, 16, 16, 16}));
  EXPECT_EQ(gains() - gains_before, 16);
  for (const auto& [index, fence] : fourth.fences()) {
    EXPECT_GT(fence, before.at(index));
  }
}

TEST_F(Partitioning, AWorkerThatStopsIsReplacedAndTheLastLeavesNothingBehind) {
  ASSERT_TRUE(three_have_joined());
  workers[0].stop();
  EXPECT_TRUE(succeeded(workers[0].outcome.get()));
  ASSERT_TRUE(shares_become({0, 32, 32}));
  workers.clear();
  EXPECT_TRUE(nothing_left());
}

TEST_F(Partitioning, AWorkerThatIsKilledIsReplaced) {
  Process peer({FAMILY_PEER, "partitions"}, {.environment = environment_for(nodes)});
  ASSERT_TRUE(eventually([&] { return Partitions(client, "symbols", 64).owners().value().back().has_value(); }));
  join(64, {.ttl = 2s});
  ASSERT_TRUE(shares_become({32}));
  peer.signal(SIGKILL);
  EXPECT_TRUE(shares_become({64}));
}

TEST_F(Partitioning, AWorkerThatIsSlowToDrainHoldsUpOnlyThosePartitions) {
  ASSERT_TRUE(three_have_joined());
  workers[0].drain_slowly(true);
  join();
  ASSERT_TRUE(shares_become({16, 16, 16, 10}));
  workers[0].drain_slowly(false);
  EXPECT_TRUE(shares_become({16, 16, 16, 16}));
}

TEST_F(Partitioning, WithMoreWorkersThanPartitionsTheNewestStandsBy) {
  join(1);
  ASSERT_TRUE(shares_become({1}));
  join(1);
  ASSERT_TRUE(eventually([&] { return inspect(client, "symbols:partition-workers").value().holders.size() == 2; }));
  EXPECT_EQ(gains(), 1);
  workers[0].stop();
  EXPECT_TRUE(shares_become({0, 1}));
}

TEST_F(Partitioning, AWorkerWithAnotherCountIsToldAndDisturbsNobody) {
  join(8);
  ASSERT_TRUE(shares_become({8}));
  const Result<void> refused = join(16).outcome.get();
  EXPECT_TRUE(failed_with(refused, Errc::misconfigured, "count of 16 partitions"));
  EXPECT_TRUE(failed_with(refused, Errc::misconfigured, "has 8"));
  EXPECT_EQ(gains(), 8);

  workers.clear();
  join(16);
  EXPECT_TRUE(shares_become({16}));
}

TEST_F(Partitioning, LostPartitionsAreGainedAgainWithHigherFences) {
  const PartitionWorker& worker = join(4, {.ttl = 1s});
  ASSERT_TRUE(shares_become({4}));
  const auto before = worker.fences();
  ASSERT_TRUE(eventually([&] {
    on_every_node({"FLUSHALL"});
    return worker.gains() >= 8;
  }));
  EXPECT_TRUE(eventually([&] {
    const auto now = worker.fences();
    return now.size() == 4 && std::ranges::all_of(now, [&](auto each) { return each.second > before.at(each.first); });
  }));
}

TEST_F(Partitioning, AnyoneCanLookUpAndWatchTheOwnersDespiteAFrozenNode) {
  std::stop_source stop;
  const Partitions symbols(other, "symbols", 4, {.stop = stop.get_token()});
  EXPECT_EQ(std::ranges::count_if(symbols.owners().value(), [](const auto& owner) { return !owner; }), 4);
  std::atomic<std::ptrdiff_t> at_b = -1;
  auto watch = on_another_thread([&] {
    return symbols.watch([&](const Owners& owners) {
      at_b = std::ranges::count_if(owners, [](const auto& owner) { return owner && owner->payload == "b:9000"; });
    });
  });
  EXPECT_TRUE(eventually([&] { return at_b == 0; }));

  join(4, {.payload = "a:9000"});
  join(4, {.payload = "b:9000"});
  EXPECT_TRUE(shares_become({2, 2}));
  EXPECT_TRUE(eventually([&] { return at_b == 2; }));
  stop.request_stop();
  EXPECT_TRUE(succeeded(watch.get()));

  // A lease that was won on a bare quorum has all the nodes once it has been renewed.
  workers.clear();
  nodes[0].freeze();
  Options options = nodes.options();
  options.node_timeout = 500ms;
  const PartitionWorker& worker =
      workers.emplace_back(open_ready(options), "symbols", 4, LockOptions{.payload = "c:9000"});
  ASSERT_TRUE(eventually([&] { return worker.size() == 4; }));
  Outcome<Owners> outcome;
  symbols.async_owners(outcome.callback());
  const Owners owners = outcome.get().value();
  ASSERT_EQ(owners.size(), 4);
  for (const std::optional<Owner>& owner : owners) {
    EXPECT_EQ(owner.value().payload, "c:9000");
    EXPECT_EQ(owner.value().pid, getpid());
  }
}

TEST_F(Partitioning, StopEndsEveryPartitionButEachIsHeldUntilItIsDestroyed) {
  std::stop_source stop;
  std::vector<Partition> kept;
  const Partitions symbols(client, "symbols", 3, {.stop = stop.get_token()});
  EXPECT_TRUE(succeeded(symbols.run([&](Partition partition) {
    EXPECT_TRUE(partition.valid());
    kept.push_back(std::move(partition));
    if (kept.size() == 3) {
      stop.request_stop();
    }
  })));
  const Owners owners = symbols.owners().value();
  for (const Partition& partition : kept) {
    EXPECT_TRUE(partition.ended().stop_requested());
    EXPECT_FALSE(partition.lost().stop_requested());
    EXPECT_FALSE(partition.valid());
    EXPECT_EQ(owners.at(static_cast<std::size_t>(partition.index())).value().token, partition.token());
  }
  // Its partitions still drain, so another count is still refused.
  EXPECT_TRUE(failed_with(join(5).outcome.get(), Errc::misconfigured));
  kept.clear();
  EXPECT_TRUE(nothing_left());
}

TEST_F(Partitioning, AnExceptionLeavesRunAndEndsTheWorkerButNotAnAsyncRun) {
  std::stop_source stop;
  const Partitions symbols(client, "symbols", 3, {.stop = stop.get_token()});
  const auto fail = [](const Partition& /*partition*/) { throw std::runtime_error("no disk"); };
  EXPECT_THROW(static_cast<void>(symbols.run(fail)), std::runtime_error);
  EXPECT_TRUE(nothing_left());

  Outcome<void> outcome;
  int calls = 0;
  symbols.async_run(
      [&](const Partition& partition) {
        if (++calls == 2) {
          stop.request_stop();
        }
        fail(partition);
      },
      outcome.callback());
  EXPECT_TRUE(succeeded(outcome.get()));
  EXPECT_EQ(calls, 2);
}

TEST_F(Partitioning, ClosingTheClientEndsTheRunAndLosesThePartitions) {
  std::optional<Partition> kept;
  std::atomic<bool> was_lost_at_its_end = false;
  const Result<void> result = Partitions(client, "symbols", 1).run([&](Partition partition) {
    kept = std::move(partition);
    const std::stop_callback on_end(kept->ended(), [&] { was_lost_at_its_end = kept->lost().stop_requested(); });
    client.close();
  });
  EXPECT_TRUE(failed_with(result, Errc::closed));
  EXPECT_TRUE(was_lost_at_its_end);
  EXPECT_TRUE(failed_with(Partitions(client, "symbols", 1).run({}), Errc::closed));
}

TEST_F(Partitioning, BadArgumentsAreRefusedByEveryMethod) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{{"symbols", 0, "count is 0"},
                                                                     {"symbols", -1, "count is -1"},
                                                                     {"symbols", 1001, "from 1 to 1000"},
                                                                     {"", 4, "the name is empty"},
                                                                     {std::string(4001, 'n'), 4, "at most 4000"}};
  for (const auto& [name, count, words] : cases) {
    const Partitions partitions(client, name, count);
    EXPECT_TRUE(failed_with(partitions.run({}), Errc::invalid_argument, words));
    EXPECT_TRUE(failed_with(partitions.owners(), Errc::invalid_argument, words));
    EXPECT_TRUE(failed_with(partitions.watch({}), Errc::invalid_argument, words));
  }
  EXPECT_TRUE(failed_with(Partitions(client, "symbols", 4, {.ttl = 1h}).run({}), Errc::invalid_argument, "ttl"));
}

TEST_F(Partitioning, TheLongestNameAndTheLargestCountWork) {
  const PartitionWorker long_name(client, std::string(4000, 'n'), 3);
  join(1000);
  join(1000);
  EXPECT_TRUE(eventually([&] { return long_name.size() == 3; }));
  ASSERT_TRUE(shares_become({500, 500}));
  const Owners owners = Partitions(client, "symbols", 1000).owners().value();
  EXPECT_EQ(std::ranges::count_if(owners, [](const auto& owner) { return owner.has_value(); }), 1000);
}

}  // namespace
}  // namespace redlock::support
