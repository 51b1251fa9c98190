#include "command.hpp"
#include "support/programs.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Obstacle : public Command {
 protected:
  Finished try_once() const { return redlock({"run", "-n", "--node-timeout", "1h", "job", "--", "true"}); }

  const Client client = nodes.open();
};

TEST_F(Obstacle, AnUncontendedRunSaysNothing) {
  const Finished finished = redlock({"run", "job", "--", "true"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.output, "");
}

TEST_F(Obstacle, BusyNamesTheHolder) {
  const auto lease = client.acquire("job", {.payload = "build 17"});
  for (const Finished& finished : {try_once(), redlock({"acquire", "-w", "100ms", "job"})}) {
    EXPECT_TRUE(exited(finished, 75, this_pid() + " for another "));
    EXPECT_TRUE(exited(finished, 75, "has had it since 2"));
    EXPECT_TRUE(exited(finished, 75, "(payload \"build 17\")"));
  }
}

TEST_F(Obstacle, BusyNamesTheHolderThoughANodeIsFrozen) {
  const auto lease = client.acquire("job");
  ASSERT_TRUE(is_on_all("job"));
  nodes[0].freeze();
  EXPECT_TRUE(exited(try_once(), 75, this_pid()));
}

TEST_F(Obstacle, BusyIsReportedThoughNoHolderIsClear) {
  nodes[0].command({"SET", "job", "one", "EX", "900"});
  nodes[1].command({"SET", "job", "another", "EX", "900"});
  nodes[2].freeze();
  EXPECT_TRUE(exited(try_once(), 75, "or wait longer.\n"));
}

TEST_F(Obstacle, BusyNeedsNoRightToInspect) {
  const auto lease = client.acquire("job");
  on_all({"ACL", "SETUSER", "default", "-eval", "-scan"});
  EXPECT_TRUE(exited(try_once(), 75, this_pid()));
  EXPECT_TRUE(nodes[0].command({"ACL", "LOG"}).elements.empty());
}

TEST_F(Obstacle, ASemaphoreIsNotBlamedForALock) {
  const auto permit = client.acquire_permit("job", 1, {.payload = "permit"});
  const auto reader = client.acquire_shared("job", {.payload = "reader"});
  EXPECT_TRUE(exited(try_once(), 75, "(payload reader)."));
  EXPECT_TRUE(exited(redlock({"acquire", "-n", "--permits", "1", "job"}), 75, "(payload permit)."));
}

TEST_F(Obstacle, AWaitNamesEachHolderOnce) {
  auto first = client.acquire("job", {.payload = "first"});
  const auto waiter = start({}, "true");
  ASSERT_TRUE(prints("waiting for job, which is held by"));
  EXPECT_TRUE(prints("(payload first)"));
  // A wait of its own gives the waiter time to repeat itself.
  EXPECT_TRUE(exited(redlock({"run", "-w", "2s", "job", "--", "true"}), 75));
  EXPECT_EQ(std::ranges::count(dir.read("output"), '\n'), 1) << dir.read("output");
  auto second = client.adopt(first->detach().value(), {.payload = "second"});
  ASSERT_TRUE(prints("(payload second)"));
  ASSERT_TRUE(succeeded(second->release()));
  EXPECT_EQ(waiter->wait(), 0);
}

TEST_F(Obstacle, AWaitTellsAnOutageFromAHolder) {
  const auto lease = client.acquire("job", {.ttl = 60s});
  const auto waiter = start({}, "true");
  ASSERT_TRUE(prints("which is held by"));
  nodes[0].kill();
  nodes[1].kill();
  EXPECT_TRUE(prints("waiting for a quorum: 1 of 3 nodes can vote, and it takes 2"));
  EXPECT_TRUE(prints(nodes[0].address()) && prints(nodes[1].address()) && prints(" down: "));
  EXPECT_FALSE(contains(dir.read("output"), nodes[2].address()));
}

TEST_F(Obstacle, AWaitNamesGuardedNodes) {
  const Watched waiter({"env", "REDLOCK_RESTART_GUARD=1", REDLOCK_COMMAND, "acquire", "--max-ttl", "1h", "job"},
                       environment());
  EXPECT_TRUE(waiter.says(" guarded for another ") && waiter.says(nodes[2].address())) << waiter.output();
}

TEST_F(Obstacle, AWaitBehindNoHolderIsExplainedToo) {
  nodes[0].command({"SET", "job", "one", "EX", "900"});
  nodes[1].command({"SET", "job", "another", "EX", "900"});
  const auto waiter = start({}, "true");
  EXPECT_TRUE(prints("waiting for job, though no holder can be seen"));
}

TEST_F(Obstacle, QuietHidesTheWaitAndBusyButNoFailure) {
  const auto lease = client.acquire("job");
  EXPECT_EQ(shell("$R run -w 2s -E 0 job -- true & $R acquire -w 2s -q job; echo $?; wait").output, "75\n");
  nodes[0].kill();
  nodes[1].kill();
  EXPECT_TRUE(exited(redlock({"run", "-q", "-n", "job", "--", "true"}), 69, "no quorum"));
}

TEST_F(Obstacle, OutageWaitEndsAWaitOnlyInAnOutage) {
  const auto lease = client.acquire("job", {.ttl = 60s});
  const auto waiter = start({"--wait", "1h", "--outage-wait", "0"}, "true");
  ASSERT_TRUE(prints("which is held by"));
  nodes[0].kill();
  nodes[1].kill();
  EXPECT_EQ(waiter->wait(), 69);
  EXPECT_TRUE(exited(redlock({"acquire", "--outage-wait", "200ms", "job"}), 69, "no quorum"));
}

}  // namespace
}  // namespace redlock::support
