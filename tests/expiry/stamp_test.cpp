// The restart guard keeps out each node that may have lost a lock, and no other.

#include <functional>

#include "base/text.hpp"
#include "redis/scripts.hpp"
#include "site.hpp"

namespace redlock::support {
namespace {

class Guarding : public Site {
 public:
  Guarding() { guard_old_nodes(); }

  /// A try that does not stay for the guard.
  Finished try_briefly() const { return redlock({"run", "-n", "--outage-wait", "0", "job", "--", "true"}); }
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

// It leaves no trace in INFO on any version, as a flush and CONFIG RESETSTAT leave none on Redis 6.2.
void flush_unseen(Machine& node, Machine& /*spare*/) {
  for (const RedisReply& key : node.command({"KEYS", "*"}).elements) {
    node.command({"DEL", key.text});
  }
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
      {.name = "StandbysEverywhere", .after = take_over_address, .nodes = 5},
      {.name = "FlushThatNoCounterShows", .after = flush_unseen, .nodes = 5},
      {.name = "BootWithTheClockBehindEverywhere", .after = boot_behind, .nodes = 5},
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
  void SetUp() override { apply(GetParam().before); }

  void apply(const Mishap::Step& step) {
    for (std::size_t node = 0; node < GetParam().nodes; ++node) {
      step(nodes[node], spares_[node]);
    }
  }

  static void expect_kept_out(const Client& client) {
    const auto second = client.acquire("plain", {.outage_wait = 0s});
    EXPECT_TRUE(failed_with(second, Errc::busy) || failed_with(second, Errc::unavailable));
    ASSERT_TRUE(guards(client, GetParam().nodes));
    EXPECT_TRUE(failed_with(client.acquire("plain", {.outage_wait = 0s}),
                            GetParam().nodes == 5 ? Errc::unavailable : Errc::busy));
  }

 private:
  std::deque<Machine> spares_{GetParam().nodes};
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

TEST_F(Guarding, NoClockEndsIt) {
  on_all({"FLUSHALL"});
  EXPECT_TRUE(exited(try_briefly(), 69, "flushed"));
  set_nodes_ahead(long_step);
  command_clock.set_ahead(long_step);
  EXPECT_TRUE(exited(try_briefly(), 69, "flushed"));
  EXPECT_TRUE(job_stays("job"));
}

TEST_F(Guarding, AStampThatASecondSwapBringsBackIsNotBelieved) {
  nodes[0].command({"SWAPDB", "0", "1"});
  nodes[0].command({"SWAPDB", "0", "1"});
  EXPECT_TRUE(guards(open(), 1));
}

TEST_F(Guarding, AResetOfTheCountersHidesNoFlush) {
  on_all({"FLUSHALL"});
  on_all({"CONFIG", "RESETSTAT"});
  EXPECT_TRUE(exited(try_briefly(), 69, "restart guard"));
}

TEST_F(Guarding, NoScriptCallsInfo) {
  for (const redis::Script* script : redis::lock_scripts) {
    EXPECT_FALSE(contains(core::lower_case(script->source), "info"));
  }
  RedisClient monitor = nodes[0].connect();
  monitor.command({"MONITOR"});
  nodes[0].command({"FLUSHALL"});
  const Client client = open();
  for (std::string line; !contains(line, R"("SET" "__redlock__:stamp")");) {
    line = monitor.read().text;
    EXPECT_FALSE(contains(line, R"(lua] "INFO")")) << line;
  }
}

TEST_F(Guarding, TheDoctorNamesAReplicaofThatChangedNothing) {
  nodes[0].command({"REPLICAOF", "NO", "ONE"});
  const Finished doctor = redlock({"doctor"});
  EXPECT_TRUE(exited(doctor, 0, nodes[0].address() + ": it has not been watched for max_ttl since it got REPLICAOF"));
  EXPECT_TRUE(exited(doctor, 0, "keep failover tools away"));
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

TEST_F(Guarding, JobsThatStartTogetherStayOnceAtFirstUse) {
  options.max_ttl = 2s;
  on_all({"DEL", "__redlock__:stamp"});
  std::deque<Watched> jobs;
  while (jobs.size() < 8) {
    jobs.emplace_back(Words{REDLOCK_COMMAND, "run", "-n", std::to_string(jobs.size()), "--", "true"}, environment());
  }
  std::string said;
  for (Watched& job : jobs) {
    EXPECT_EQ(job.process.wait(), 0) << job.output();
    said += job.output();
  }
  EXPECT_TRUE(contains(said, "to watch the nodes"));
  EXPECT_TRUE(exited(try_briefly(), 0));
}

TEST_F(Guarding, AJobDoesNotStayForNodesThatHaveJustStarted) {
  std::ranges::for_each(nodes, &Machine::restart);
  EXPECT_TRUE(exited(try_once("job"), 69, "restart guard"));
}

TEST_F(Guarding, NorForAnyUnderWatched) {
  on_all({"DEL", "__redlock__:stamp"});
  options.expiry = Expiry::watched;
  EXPECT_TRUE(exited(try_once("job"), 69, "it has not been watched"));
}

TEST_F(Guarding, UnderWatchedOneClientWatchesForAll) {
  options.expiry = Expiry::watched;
  options.max_ttl = 1s;
  on_all({"DEL", "__redlock__:stamp"});
  const auto start = std::chrono::steady_clock::now();
  const Client watcher = open();
  EXPECT_GE(std::chrono::steady_clock::now() - start, options.max_ttl);
  // None of these stays to watch.
  EXPECT_TRUE(eventually([&] { return exited(try_once("job"), 0); }));
}

}  // namespace
}  // namespace redlock::support
