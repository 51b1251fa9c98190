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
  // Under watched each waiter needs a span of its own, so they wait side by side.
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

// The clocks stand in for the time that passes, which under watched proves nothing.
TEST_P(DeadHolder, IsFollowedByOneTryATtlAfterItsLastRenewal) {
  kill_once_it_holds(start_holder("killed", "30m"));
  const Client holder = open();
  auto lease = holder.acquire("closed", {.ttl = 15min});
  ASSERT_TRUE(succeeded(lease));
  ASSERT_TRUE(succeeded(lease->extend(long_ttl)));
  holder.close();

  set_nodes_ahead(long_ttl + 1s);
  command_clock.set_ahead(long_ttl - 5min);
  for (const char* name : {"killed", "closed"}) {
    EXPECT_TRUE(exited(try_once(name), 75)) << name;
  }
  command_clock.set_ahead(long_ttl + 1s);
  for (const char* name : {"killed", "closed"}) {
    EXPECT_TRUE(exited(try_once(name), GetParam() == Expiry::watched ? 75 : 0)) << name;
  }
}

TEST_P(DeadHolder, IsNotWhatHoldAtLeastLeaves) {
  EXPECT_TRUE(exited(redlock({"run", "--hold-at-least", "20m", "job", "--", "true"}), 0));
  EXPECT_TRUE(GetParam() != Expiry::watched || none_has("__redlock__:record:job"));
  EXPECT_TRUE(exited(try_once("job"), 75));
  set_nodes_ahead(20min + 1s);
  command_clock.set_ahead(20min + 1s);
  EXPECT_TRUE(exited(try_once("job"), 0));
}

INSTANTIATE_TEST_SUITE_P(Each, DeadHolder, ::testing::ValuesIn(modes_with_records));

using DeadlineYearsAhead = Site;

TEST_F(DeadlineYearsAhead, IsLoweredByOneTryForTheNext) {
  command_clock.set_ahead(std::chrono::years(5));
  kill_once_it_holds(start_holder("job", "30m"));
  set_nodes_ahead(long_step);
  command_clock.set_ahead(0s);
  EXPECT_TRUE(exited(try_once("job"), 75));
  command_clock.set_ahead(long_ttl - 5min);
  EXPECT_TRUE(exited(try_once("job"), 75)) << "it was lowered too far";
  command_clock.set_ahead(long_ttl + 1s);
  EXPECT_TRUE(exited(try_once("job"), 0));
}

}  // namespace
}  // namespace redlock::support
