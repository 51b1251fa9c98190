// Wall clocks step forward under a holder, and its keys vanish.

#include <future>

#include "site.hpp"

namespace redlock::support {
namespace {

using ClockStep = SiteInMode;

TEST_P(ClockStep, OnOneNodeOfABareQuorumGrantsTwiceOnlyUnderClassic) {
  const Client holder = open_cut_off();
  const Client rival = open();
  std::chrono::seconds shift{};
  for (const std::string kind : lock_kinds) {
    SCOPED_TRACE(kind);
    auto lease = take(holder, kind, {.ttl = long_ttl, .wait = kind == "waiting" ? 60s : 0s});
    ASSERT_TRUE(succeeded(lease));
    nodes[0].set_ahead(shift += long_step);
    if (GetParam() == Expiry::classic) {
      const auto second = contest(rival, kind, {.wait = kind == "waiting" ? 60s : 0s});
      EXPECT_TRUE(succeeded(second));
      EXPECT_TRUE(lease->valid());
      continue;
    }
    const std::uint64_t blocked = rival.stats().blocked_by_record;
    auto second = std::async(std::launch::async, [&] { return contest(rival, kind, {.wait = 60s}); });
    EXPECT_TRUE(eventually([&] { return rival.stats().blocked_by_record > blocked; }));
    EXPECT_EQ(second.wait_for(0s), std::future_status::timeout);
    EXPECT_TRUE(lease->valid());

    // Two nodes are too few to confirm the release, but it still removes the record.
    static_cast<void>(lease->release());
    EXPECT_TRUE(succeeded(second.get()));
    EXPECT_TRUE(eventually([&] { return nodes[0].command({"KEYS", "__redlock__:record:*"}).elements.empty(); }));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, ClockStep, ::testing::ValuesIn(all_modes));

/// All options but the times are the defaults.
class WrongClocks : public Site {
 protected:
  WrongClocks() { guard_old_nodes(); }

  void expect_job_to_wait_for(Result<Lease>& lease) const {
    Watched job = start_job("plain");
    ASSERT_TRUE(job.says("staying for")) << job.output();
    EXPECT_TRUE(lease->valid());
    EXPECT_FALSE(contains(job.output(), "ran\n"));
    static_cast<void>(lease->release());
    EXPECT_TRUE(job.says("ran\n")) << job.output();
    EXPECT_EQ(job.process.wait(), 0);
  }
};

TEST_F(WrongClocks, OnEveryMachineLeaveANewProcessBehindTheHolder) {
  auto lease = take(open(), "plain");
  ASSERT_TRUE(all_have("__redlock__:record:plain"));
  set_nodes_ahead(long_step);
  command_clock.set_ahead(long_step);
  expect_job_to_wait_for(lease);
}

TEST_F(WrongClocks, OnAHostThatANodeOfABareQuorumSharesWithTheRivalDoSoToo) {
  auto lease = take(open_cut_off(), "plain");
  nodes[0].set_ahead(long_step);
  command_clock.set_ahead(long_step);
  expect_job_to_wait_for(lease);
}

TEST_F(WrongClocks, OnTheRivalDoNotEndALeaseWhoseKeysWereDeleted) {
  auto lease = take(open(), "plain");
  ASSERT_TRUE(all_have("__redlock__:record:plain"));
  on_all({"DEL", "plain"});
  command_clock.set_ahead(long_step);
  expect_job_to_wait_for(lease);
}

TEST_F(WrongClocks, OnABystanderShortenNoLease) {
  auto lease = take(open(), "plain");
  ASSERT_TRUE(all_have("__redlock__:record:plain"));
  command_clock.set_ahead(-long_step);
  EXPECT_TRUE(exited(try_once("plain"), 75));
  on_all({"DEL", "plain"});
  EXPECT_TRUE(job_stays("plain"));
  command_clock.set_ahead(0s);
  expect_job_to_wait_for(lease);
}

using ClockStepUnderRenewals = SiteInMode;

TEST_P(ClockStepUnderRenewals, LeavesAWaiterBehindTheHolder) {
  const Client holder = open_cut_off();
  const Client rival = open();
  auto lease = holder.acquire("job", {.ttl = 3s, .wait = 60s});
  ASSERT_TRUE(succeeded(lease));
  nodes[0].set_ahead(3s);
  Outcome<Lease> next;
  rival.async_acquire("job", {.wait = 60s}, next.callback());
  EXPECT_TRUE(eventually([&] {
    const bool granted = next.arrived();
    EXPECT_FALSE(granted && lease->valid());
    return granted || holder.stats().renewals + holder.stats().renewal_failures > 0;
  }));
  static_cast<void>(lease->release());
  EXPECT_TRUE(succeeded(next.get()));
}

TEST_P(ClockStepUnderRenewals, OnEveryNodeTellsTheHolderAndStillKeepsOthersOut) {
  auto lease = take(open(), "plain");
  ASSERT_TRUE(succeeded(lease));
  ASSERT_TRUE(all_have("__redlock__:record:plain"));
  set_nodes_ahead(long_step);
  EXPECT_TRUE(failed_with(lease->extend(long_ttl), Errc::lost));
  EXPECT_TRUE(GetParam() == Expiry::watched ? exited(try_once("plain"), 75) : job_stays("plain"));
  EXPECT_TRUE(failed_with(lease->release(), Errc::lost));
  EXPECT_TRUE(succeeded(open().acquire("plain", {.wait = 60s})));
}

INSTANTIATE_TEST_SUITE_P(Each, ClockStepUnderRenewals, ::testing::ValuesIn(modes_with_records));

}  // namespace
}  // namespace redlock::support
