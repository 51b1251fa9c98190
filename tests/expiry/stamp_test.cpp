// The restart guard keeps out each node that may have lost a lock, and no other.

#include <functional>

#include "site.hpp"

namespace redlock::support {
namespace {

class Guarding : public Site {
 public:
  Guarding() { options.restart_guard = true; }

  /// A job ran that long ago, and nothing since.
  void use_in_the_past(std::chrono::seconds ago) const {
    set_nodes_ahead(-ago);
    command_clock.set_ahead(-ago);
    {
      const Watched job = start_holder("earlier", "1m");
      ASSERT_TRUE(job.says("held")) << job.output();
      ASSERT_TRUE(all_have("__redlock__:notes"));
      ASSERT_TRUE(eventually([&] { return std::ranges::all_of(nodes, is_dated); }));
    }
    set_nodes_ahead(0s);
    command_clock.set_ahead(0s);
  }

  /// Waits until the first `count` nodes are guarded for most of `long_ttl`, and the others vote.
  static ::testing::AssertionResult guards(const Client& client, std::size_t count) {
    const std::string wanted = std::string(count, 'g') + std::string(5 - count, 'v');
    std::string states;
    const bool came = eventually([&] {
      states.clear();
      for (const NodeStatus& node : client.stats().nodes) {
        states += node.state == NodeState::guarded && node.guard_left < long_ttl / 2 ? '?' : *to_string(node.state);
      }
      return states == wanted;
    });
    return ::testing::AssertionResult(came) << "the states start with " << states;
  }

 private:
  static bool is_dated(const Machine& node) {
    const std::string stamp = node.command({"GET", "__redlock__:stamp"}).text;
    return !stamp.empty() && !stamp.ends_with(" 0 0 0 0");
  }
};

/// What happens to a node before a lock is taken, and after. It has a spare machine to hand.
struct Mishap {
  using Step = std::function<void(Machine& node, Machine& spare)>;

  std::string name;
  Step after;
  Step before = [](Machine&, Machine&) {};
  std::size_t nodes = 1;
};

void PrintTo(const Mishap& mishap, std::ostream* out) { *out << mishap.name; }

Mishap::Step sending(const Words& command) {
  return [command](Machine& node, Machine&) { ASSERT_EQ(node.command(command).text, "OK"); };
}

void copy_then_promote(const Machine& replica, const Machine& master) {
  replica.command({"REPLICAOF", "127.0.0.1", std::to_string(master.port())});
  ASSERT_TRUE(eventually([&] { return contains(replica.command({"INFO"}).text, "master_link_status:up"); }));
  replica.command({"REPLICAOF", "NO", "ONE"});
}

void take_over_address(Machine& node, Machine& spare) {
  node.kill();
  ASSERT_EQ(spare.command({"CONFIG", "SET", "port", std::to_string(node.port())}).text, "OK");
}

void restart_then_step(Machine& node, Machine& /*spare*/) {
  node.restart();
  node.set_ahead(long_step);
}

void boot_behind(Machine& node, Machine& /*spare*/) {
  node.set_ahead(-long_step);
  node.restart();
  node.set_ahead(0s);
}

std::vector<Mishap> mishaps() {
  return {
      {.name = "FlushAll", .after = sending({"FLUSHALL"})},
      {.name = "FlushAllEverywhere", .after = sending({"FLUSHALL"}), .nodes = 5},
      {.name = "FlushDb", .after = sending({"FLUSHDB"})},
      {.name = "FlushDbEverywhere", .after = sending({"FLUSHDB"}), .nodes = 5},
      {.name = "SwapDb", .after = sending({"SWAPDB", "0", "1"})},
      {.name = "SwapDbEverywhere", .after = sending({"SWAPDB", "0", "1"}), .nodes = 5},
      {.name = "PromotedReplica",
       .after = take_over_address,
       .before = [](Machine& node, Machine& spare) { copy_then_promote(spare, node); }},
      {.name = "AnotherOldServer", .after = take_over_address},
      {.name = "ReplicaThenMasterAgain", .after = copy_then_promote},
      {.name = "RestartThenClockStep", .after = restart_then_step, .nodes = 2},
      {.name = "BootWithTheClockBehind", .after = boot_behind, .nodes = 2},
      {.name = "OldSnapshot", .after = boot_behind, .before = sending({"SAVE"})},
      {.name = "OldSnapshotEverywhere",
       .after = [](Machine& node, Machine&) { node.restart(); },
       .before = sending({"SAVE"}),
       .nodes = 5},
  };
}

/// A holder has the first three nodes when some of those lose their data.
class LostData : public Guarding, public ::testing::WithParamInterface<Mishap> {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(use_in_the_past(24h));
    apply(GetParam().before);
  }

  void apply(const Mishap::Step& step) {
    for (std::size_t node = 0; node < GetParam().nodes; ++node) {
      step(nodes[node], spare_);
    }
  }

  static void expect_kept_out(const Client& client) {
    const auto second = client.acquire("plain");
    EXPECT_TRUE(failed_with(second, Errc::busy) || failed_with(second, Errc::unavailable));
    ASSERT_TRUE(guards(client, GetParam().nodes));
    EXPECT_TRUE(failed_with(client.acquire("plain"), GetParam().nodes == 5 ? Errc::unavailable : Errc::busy));
  }

 private:
  Machine spare_;
};

TEST_P(LostData, IsGuardedByAnOldProcess) {
  const Client old = open();
  ASSERT_TRUE(guards(old, 0));
  const auto lease = take(open_cut_off(), "plain");
  ASSERT_TRUE(succeeded(lease));
  apply(GetParam().after);
  expect_kept_out(old);
  expect_kept_out(*Client::open(options));
}

TEST_P(LostData, IsGuardedByANewProcess) {
  const Client holder = open_cut_off();
  const auto lease = take(holder, "plain");
  ASSERT_TRUE(succeeded(lease));
  // No client sees it happen, so only the nodes can tell.
  holder.close();
  apply(GetParam().after);
  expect_kept_out(*Client::open(options));
  expect_kept_out(*Client::open(options));
}

INSTANTIATE_TEST_SUITE_P(By, LostData, ::testing::ValuesIn(mishaps()));

TEST_F(Guarding, AWaiterIsGrantedAfterAFlushOnceTheHolderIsDone) {
  options.max_ttl = 1s;
  const Client old = open();
  const auto lease = open().acquire("job", {.wait = 60s, .auto_renew = false});
  ASSERT_TRUE(succeeded(lease));
  on_all({"FLUSHALL"});
  EXPECT_TRUE(succeeded(old.acquire("job", {.wait = 60s})));
  EXPECT_FALSE(lease->valid());
}

TEST_F(Guarding, ProcessesThatTryOnceAreLetInAgainAfterAFlush) {
  use_in_the_past(24h);
  on_all({"FLUSHALL"});
  EXPECT_TRUE(exited(try_once("job"), 69, "flushed"));
  set_nodes_ahead(long_step);
  EXPECT_TRUE(exited(try_once("job"), 69, "flushed")) << "the nodes' clocks alone ended the guard";
  command_clock.set_ahead(long_step);
  EXPECT_TRUE(exited(try_once("job"), 0));
}

TEST_F(Guarding, AStampThatASecondSwapBringsBackIsNotBelieved) {
  use_in_the_past(24h);
  nodes[0].command({"SWAPDB", "0", "1"});
  nodes[0].command({"SWAPDB", "0", "1"});
  EXPECT_TRUE(guards(open(), 1));
}

TEST_F(Guarding, AResetOfTheCountersHidesNoFlush) {
  use_in_the_past(24h);
  on_all({"FLUSHALL"});
  on_all({"CONFIG", "RESETSTAT"});
  if (!contains(nodes[0].command({"INFO", "commandstats"}).text, "resetstat")) {
    GTEST_SKIP() << "Redis 6.2 does not count subcommands";
  }
  EXPECT_TRUE(exited(try_once("job"), 69, "flushed"));
}

TEST_F(Guarding, AFullNodeIsStampedAndStillRenews) {
  const Client client = open();
  Lease lease = client.acquire("job", {.auto_renew = false}).value();
  ASSERT_TRUE(all_have("job"));
  on_all({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_TRUE(succeeded(lease.extend(1s)));
  EXPECT_TRUE(succeeded(lease.release()));
  nodes[0].command({"FLUSHALL"});
  EXPECT_TRUE(all_have("__redlock__:stamp"));
}

TEST_F(Guarding, ItLastsForTheLongestMaxTtlOfAnyClient) {
  const auto lease = take(open(), "plain");
  ASSERT_TRUE(succeeded(lease));
  ASSERT_TRUE(all_have("__redlock__:notes"));
  nodes[0].command({"FLUSHALL"});
  options.max_ttl = 1s;
  EXPECT_TRUE(guards(*Client::open(options), 1));
}

TEST_F(Guarding, AFlushOfAnotherDatabaseGuardsNothing) {
  use_in_the_past(24h);
  const Client old = open();
  for (const Machine& node : nodes) {
    RedisClient connection = node.connect();
    connection.command({"SELECT", "1"});
    ASSERT_EQ(connection.command({"FLUSHDB"}).text, "OK");
  }
  EXPECT_TRUE(exited(try_once("new"), 0));
  EXPECT_TRUE(succeeded(old.acquire("old")));
  EXPECT_TRUE(guards(old, 0));
}

TEST_F(Guarding, FirstUseIsGrantedAtOnceToClientsThatStartTogether) {
  std::deque<Watched> jobs;
  while (jobs.size() < 16) {
    jobs.emplace_back(Words{REDLOCK_COMMAND, "run", "-n", std::to_string(jobs.size()), "--", "true"}, environment());
  }
  for (Watched& job : jobs) {
    EXPECT_EQ(job.process.wait(), 0) << job.output();
  }
  EXPECT_TRUE(guards(open(), 0));
}

TEST_F(Guarding, ACronJobIsGrantedAtOnceIfAllWereRestartedYesterday) {
  use_in_the_past(48h);
  nodes[0].command({"SAVE"});
  set_nodes_ahead(-24h);
  std::ranges::for_each(nodes, &Machine::restart);
  set_nodes_ahead(0s);
  EXPECT_TRUE(exited(try_once("job"), 0));
  std::ranges::for_each(nodes, &Machine::restart);
  EXPECT_TRUE(exited(try_once("job"), 69, "restart guard"));
}

TEST_F(Guarding, WatchedBelievesNeitherUptimeNorDates) {
  use_in_the_past(24h);
  options.expiry = Expiry::watched;
  EXPECT_TRUE(exited(try_once("job"), 69, "no client has watched it"));
  EXPECT_TRUE(guards(*Client::open(options), 5));
}

TEST_F(Guarding, UnderWatchedOneClientWatchesForAll) {
  options.expiry = Expiry::watched;
  options.max_ttl = 1s;
  const auto start = std::chrono::steady_clock::now();
  const Client watcher = open();
  EXPECT_GE(std::chrono::steady_clock::now() - start, options.max_ttl);
  // None of these stays to watch.
  EXPECT_TRUE(eventually([&] { return exited(try_once("job"), 0); }));
}

}  // namespace
}  // namespace redlock::support
