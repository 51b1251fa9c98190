// A dead holder's record keeps nobody out for longer than its lease.

#include <csignal>
#include <future>

#include "site.hpp"

namespace redlock::support {
namespace {

void kill_once_it_holds(Watched&& holder) {
  ASSERT_TRUE(holder.says("held")) << holder.output();
  holder.process.signal(SIGKILL);
  holder.process.wait();
}

class DeadHolder : public SiteInMode {
 protected:
  DeadHolder() : SiteInMode(3) {}
};

TEST_P(DeadHolder, ThatWasClosedIsFollowedByAWaiterOfEachKind) {
  const Client holder = open();
  const Client waiter = open();
  const auto start = std::chrono::steady_clock::now();
  std::vector<Result<Lease>> leases;
  for (const char* kind : lock_kinds) {
    ASSERT_TRUE(succeeded(leases.emplace_back(take(holder, kind, {.ttl = 500ms, .wait = 60s}))));
  }
  holder.close();
  // Each waiter needs a span of its own, so they wait side by side.
  std::vector<std::future<void>> waits;
  waits.reserve(lock_kinds.size());
  for (const char* kind : lock_kinds) {
    waits.push_back(std::async(std::launch::async, [&, kind] {
      EXPECT_TRUE(succeeded(contest(waiter, kind, {.wait = 60s}))) << kind;
      EXPECT_GE(std::chrono::steady_clock::now() - start, 490ms) << kind;
    }));
  }
}

TEST_P(DeadHolder, ThatWasKilledIsFollowedByAWaiter) {
  kill_once_it_holds(start_holder("job", "1s"));
  EXPECT_TRUE(exited(redlock({"run", "--wait", "60s", "job", "--", "true"}), 0));
}

TEST_P(DeadHolder, IsNotWhatHoldAtLeastLeaves) {
  EXPECT_TRUE(exited(redlock({"run", "--hold-at-least", "30m", "job", "--", "true"}), 0));
  EXPECT_TRUE(none_has("__redlock__:record:job"));
  EXPECT_TRUE(exited(try_once("job"), 75));
  set_nodes_ahead(30min + 1s);
  const Finished next = try_once("job");
  EXPECT_TRUE(exited(next, 0));
  EXPECT_EQ(next.output, "");
}

TEST_P(DeadHolder, IsNotWhatALeaseLeavesThatRunsOutWhileItsClientLives) {
  const Client holder = open();
  std::vector<Result<Lease>> leases;
  for (const char* kind : lock_kinds) {
    ASSERT_TRUE(succeeded(leases.emplace_back(take(holder, kind, {.ttl = 1s, .wait = 60s, .auto_renew = false}))));
  }
  // Its own sweeps would drop the records too, a little later.
  on_all({"DEL", "__redlock__:records"});
  for (const Machine& node : nodes) {
    EXPECT_TRUE(eventually([&] { return node.count_lock_keys() == 0; }));
  }
}

TEST_P(DeadHolder, IsWatchedByARunningClientThatItHasRefused) {
  const Client rival = open();
  const Client holder = open();
  const auto lease = holder.acquire("job", {.ttl = 2s, .wait = 60s});
  ASSERT_TRUE(all_have("__redlock__:record:job"));
  holder.close();
  // With no index, only the refusal can tell the rival of the record.
  on_all({"DEL", "__redlock__:records"});
  on_all({"PERSIST", "job"});
  EXPECT_TRUE(failed_with(rival.acquire("job"), Errc::busy));
  EXPECT_TRUE(none_has("__redlock__:record:job"));
}

INSTANTIATE_TEST_SUITE_P(Each, DeadHolder, ::testing::ValuesIn(modes_with_records));

class SingleTry : public Site {
 protected:
  SingleTry() : Site(3) { guard_old_nodes(); }

  void leave_only_a_record(const std::string& ttl) const {
    kill_once_it_holds(start_holder("job", ttl));
    set_nodes_ahead(long_step);
  }

  std::int64_t watched_time() const {
    const std::string record = nodes[0].command({"GET", "__redlock__:record:job"}).text;
    return std::stoll(record.substr(record.rfind(' ')));
  }
};

TEST_F(SingleTry, StaysForADeadHolderAndSaysSoOnce) {
  command_clock.set_ahead(std::chrono::years(5));
  leave_only_a_record("2s");
  command_clock.set_ahead(0s);
  const Finished job = try_once("job");
  EXPECT_TRUE(exited(job, 0, "to watch the last holder of \"job\""));
  EXPECT_EQ(job.output.find("staying"), job.output.rfind("staying")) << job.output;
  EXPECT_EQ(try_once("job").output, "");
}

TEST_F(SingleTry, StaysInSilenceIfItIsQuiet) {
  leave_only_a_record("2s");
  const Finished job = redlock({"run", "-n", "-q", "job", "--", "true"});
  EXPECT_TRUE(exited(job, 0));
  EXPECT_EQ(job.output, "");
}

TEST_F(SingleTry, StaysForEveryKind) {
  const Client holder = open();
  std::vector<Result<Lease>> leases;
  for (const char* kind : lock_kinds) {
    ASSERT_TRUE(succeeded(leases.emplace_back(take(holder, kind, {.ttl = 2s, .wait = 60s}))));
  }
  holder.close();
  set_nodes_ahead(long_step);
  std::vector<std::future<void>> tries;
  tries.reserve(lock_kinds.size());
  for (const char* kind : lock_kinds) {
    tries.push_back(
        std::async(std::launch::async, [&, kind] { EXPECT_TRUE(succeeded(contest(open(), kind))) << kind; }));
  }
}

TEST_F(SingleTry, ThatIsStoppedLeavesItsWatchedTimeForTheNext) {
  leave_only_a_record("30m");
  for (int job = 0; job < 2; ++job) {
    const std::int64_t before = watched_time();
    Watched staying = start_job("job");
    ASSERT_TRUE(eventually([&] { return watched_time() > before; }));
    staying.process.signal(job == 0 ? SIGKILL : SIGTERM);
    EXPECT_NE(staying.process.wait(), 0);
  }
  EXPECT_GE(watched_time(), 2000);
}

TEST_F(SingleTry, DoesNotStayUnderWatched) {
  leave_only_a_record("30m");
  options.expiry = Expiry::watched;
  EXPECT_TRUE(exited(try_once("job"), 75, "Only a record blocks it"));
}

}  // namespace
}  // namespace redlock::support
