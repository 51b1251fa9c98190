#include <csignal>

#include "command.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using RunCommand = Command;

bool ends(pid_t pid) {
  return eventually([&] { return state_of(pid) == 'X'; });
}

TEST_F(RunCommand, PassesOnStreamsArgumentsAndStatus) {
  const std::string script =
      "echo in | " REDLOCK_COMMAND R"( run job -- sh -c 'cat; printf "<%s>" "$@" >&2; exit 7' sh '[a,b]' '' -- --help)";
  EXPECT_TRUE(exited(run({"sh", "-c", script}, environment()), 7, "in\n<[a,b]><><--><--help>"));
  EXPECT_FALSE(is_held());
  EXPECT_TRUE(exited(redlock({"run", "job", "--", "sh", "-c", "kill -KILL $$"}), 137));
}

TEST_F(RunCommand, GivesTheNameAndARisingFence) {
  const Words show{"run", "job", "--", "sh", "-c", "echo $REDLOCK_FENCE $REDLOCK_NAME"};
  const Finished first = redlock(show);
  ASSERT_TRUE(exited(first, 0, " job\n"));
  EXPECT_GT(std::stoll(redlock(show).output), std::stoll(first.output));
}

TEST_F(RunCommand, AReaderInheritsNoFence) {
  EXPECT_TRUE(exited(redlock({"run", "outer", "--", REDLOCK_COMMAND, "run", "--shared", "inner", "--", "sh", "-c",
                              "echo $REDLOCK_NAME ${REDLOCK_FENCE-none}"}),
                     0, "inner none"));
}

TEST_F(RunCommand, ACommandThatCannotRunHoldsNothing) {
  EXPECT_TRUE(exited(redlock({"run", "--hold-at-least", "1m", "job", "--", "/no/such"}), 127, "cannot run /no/such"));
  EXPECT_FALSE(is_held());
  EXPECT_TRUE(exited(redlock({"run", "job", "--", dir.write("plain", "")}), 126, "Permission denied"));
}

TEST_F(RunCommand, BusyLockRunsNothing) {
  const auto lease = nodes.open().acquire("job");
  EXPECT_TRUE(exited(redlock({"run", "-n", "job", "--", "true"}), 75, "is busy"));
  EXPECT_TRUE(exited(redlock({"run", "-w", "1", "-E", "9", "job", "--", "true"}), 9, "is busy"));
  const Finished quiet = redlock({"run", "-n", "-E", "0", "job", "--", "echo", "ran"});
  EXPECT_TRUE(exited(quiet, 0));
  EXPECT_EQ(quiet.output, "");
}

TEST_F(RunCommand, WaitsByDefault) {
  auto lease = nodes.open().acquire("job");
  const auto waiter = start({}, "exit 3");
  ASSERT_TRUE(has_waiter());
  ASSERT_TRUE(succeeded(lease->release()));
  EXPECT_EQ(waiter->wait(), 3);
}

TEST_F(RunCommand, ASignalEndsTheWait) {
  const auto lease = nodes.open().acquire("job");
  const auto waiter = start({"--quiet"}, "echo ran");
  ASSERT_TRUE(has_waiter());
  waiter->signal(SIGTERM);
  EXPECT_EQ(waiter->wait(), 143);
  EXPECT_EQ(dir.read("output"), "");
}

TEST_F(RunCommand, SaysWhyThereIsNoQuorum) {
  nodes[0].kill();
  nodes[1].kill();
  EXPECT_TRUE(exited(redlock({"run", "-n", "-E", "0", "job", "--", "true"}), 69, "no quorum"));
  nodes[2].command({"CONFIG", "SET", "requirepass", "secret"});
  EXPECT_TRUE(exited(redlock({"--nodes", nodes[2].address(), "run", "job", "--", "true"}), 78, "needs a password"));
}

TEST_F(RunCommand, ReadersAndPermitsShare) {
  const Client client = nodes.open();
  const auto reader = client.acquire_shared("read");
  EXPECT_TRUE(exited(redlock({"run", "-n", "--shared", "read", "--", "true"}), 0));
  EXPECT_TRUE(exited(redlock({"run", "-n", "read", "--", "true"}), 75));
  const auto permit = client.acquire_permit("pool", 1);
  EXPECT_TRUE(exited(redlock({"run", "-w", "60", "--permits", "2", "pool", "--", "true"}), 0));
  EXPECT_TRUE(exited(redlock({"run", "-n", "--permits", "1", "pool", "--", "true"}), 75));
}

TEST_F(RunCommand, TakesSeveralPermitsOrNone) {
  const auto permit = nodes.open().acquire_permit("pool", 3);
  EXPECT_TRUE(exited(redlock({"run", "-n", "--permits", "3", "--count", "3", "pool", "--", "true"}), 75));
  const Finished two = shell("$R run -w 60 --permits 3 --count 2 pool -- $R run -n --permits 3 pool -- true");
  EXPECT_TRUE(exited(two, 75, "Of its permits, 3 are held"));
}

TEST_F(RunCommand, TellsTheCommandItsOwnPermits) {
  EXPECT_EQ(shell("$R run --permits 3 --count 3 pool -- printenv REDLOCK_PERMITS").output, "0,1,2\n");
  const auto permits = nodes.open().acquire_permits("slots", 1, 1).value();
  EXPECT_EQ(shell("$R run -w 60 --permits 2 slots -- printenv REDLOCK_PERMITS").output, "1\n");
  EXPECT_TRUE(exited(shell("$R run -w 60 --permits 3 pool -- $R run job -- printenv REDLOCK_PERMITS"), 1));
}

TEST_F(RunCommand, MaxHoldStopsTheCommandAndFreesTheLock) {
  const auto job = start({"--max-hold", "1s", "--ttl", "60s"}, "exec sleep 600");
  EXPECT_EQ(job->wait(), 76);
  EXPECT_TRUE(prints("the lock job has reached its --max-hold of 1.0s, so sh is being stopped."));
  EXPECT_FALSE(is_held());
  EXPECT_TRUE(exited(redlock({"run", "--max-hold", "1h", "job", "--", "sh", "-c", "exit 3"}), 3));
}

TEST_F(RunCommand, AnotherLossIsNotBlamedOnMaxHold) {
  const auto job = start({"--max-hold", "1h", "--ttl", "6s"}, sleeps);
  pid_in("sleeper");
  on_all({"SET", "job", "another"});
  EXPECT_EQ(job->wait(), 76);
  EXPECT_TRUE(prints("the lock job is lost"));
}

TEST_F(RunCommand, PassesSignalsToTheWholeGroup) {
  for (const int signal : {SIGTERM, SIGHUP, SIGUSR1}) {
    dir.write("sleeper", "");
    const auto job = start({}, sleeps);
    const pid_t sleeper = pid_in("sleeper");
    job->signal(signal);
    EXPECT_EQ(job->wait(), 128 + signal);
    EXPECT_EQ(state_of(sleeper), 'X');
    EXPECT_FALSE(is_held());
  }
}

TEST_F(RunCommand, HoldsTheLockUntilBackgroundChildrenEnd) {
  const auto job = start({}, "sleep 600 & echo $$ > $DIR/shell; echo $! > $DIR/sleeper; exit 4");
  const pid_t sleeper = pid_in("sleeper");
  ASSERT_TRUE(ends(pid_in("shell")));
  EXPECT_TRUE(exited(redlock({"run", "-w", "1", "job", "--", "true"}), 75));
  kill(sleeper, SIGTERM);
  EXPECT_EQ(job->wait(), 4);
}

TEST_F(RunCommand, LossIsReportedThoughTheCommandExitsCleanly) {
  const auto job = start({"--ttl", "6s", "--kill-after", "3s"}, std::string("trap 'echo bye; exit 0' TERM; ") + sleeps);
  pid_in("sleeper");
  on_all({"SET", "job", "another"});
  EXPECT_EQ(job->wait(), 76);
  EXPECT_TRUE(contains(dir.read("output"), "bye"));
  EXPECT_TRUE(contains(dir.read("output"), "the lock job is lost"));
}

TEST_F(RunCommand, LossThatOnlyTheReleaseFindsIsReported) {
  const auto job = start({}, sleeps);
  const pid_t sleeper = pid_in("sleeper");
  on_all({"SET", "job", "another"});
  kill(sleeper, SIGTERM);
  EXPECT_EQ(job->wait(), 76);
}

// The next holder sees whether a process of the first still lives.
TEST_F(RunCommand, AStubbornGroupIsKilledBeforeTheLockPasses) {
  on_all({"ACL", "SETUSER", "first", "on", ">x", "~*", "&*", "+@all"});
  Words flags{"--ttl", "4s", "--kill-after", "1s"};
  for (const std::string& address : nodes.addresses()) {
    flags.insert(flags.end(), {"--nodes", "redis://first:x@" + address});
  }
  const auto job = start(flags, std::string("trap '' TERM; ") + sleeps);
  const pid_t sleeper = pid_in("sleeper");
  on_all({"ACL", "DELUSER", "first"});
  ASSERT_TRUE(succeeded(nodes.open().acquire("job", {.wait = 60s})));
  EXPECT_EQ(state_of(sleeper), 'X');
  EXPECT_EQ(job->wait(), 76);
}

TEST_F(RunCommand, TheGroupDiesWithRedlock) {
  const auto job = start({"--ttl", "60s"}, std::string("trap '' TERM HUP; ") + sleeps);
  const pid_t sleeper = pid_in("sleeper");
  job->signal(SIGKILL);
  EXPECT_TRUE(ends(sleeper));
  EXPECT_TRUE(ends(pid_in("shell")));
  EXPECT_TRUE(is_held());
}

TEST_F(RunCommand, TheGroupDoesNotOutliveTheLeaseOfAFrozenRedlock) {
  const auto job = start({"--ttl", "4s"}, sleeps);
  const pid_t sleeper = pid_in("sleeper");
  job->freeze();
  EXPECT_TRUE(ends(sleeper));
  job->thaw();
  EXPECT_EQ(job->wait(), 76);
}

TEST_F(RunCommand, OutlastsItsTtl) {
  EXPECT_TRUE(exited(redlock({"run", "--ttl", "2s", "job", "--", "sleep", "3"}), 0));
}

TEST_F(RunCommand, HoldAtLeastLeavesTheLockForJustThatLong) {
  for (const auto& [ttl, name] : {std::pair{"10s", "longer"}, {"60s", "shorter"}}) {
    const Words words{"run", "--ttl", ttl, "--hold-at-least", "40s", name, "--", "false"};
    EXPECT_TRUE(exited(redlock(words), 1));
    EXPECT_TRUE(exited(redlock(words), 75));
    const long long left = nodes[0].command({"PTTL", name}).integer;
    EXPECT_GT(left, 10'000);
    EXPECT_LT(left, 50'000);
  }
}

TEST_F(RunCommand, HoldAtLeastAboveMaxTtlKeepsEveryKeyBelowIt) {
  const auto began = std::chrono::steady_clock::now();
  const auto job = start({"--max-ttl", "2s", "--hold-at-least", "5s"}, "echo $$ > $DIR/shell");
  pid_in("shell");
  long long longest = 0;
  ASSERT_TRUE(eventually([&] {
    longest = std::max(longest, nodes[0].command({"PTTL", "job"}).integer);
    return !is_held();
  }));
  EXPECT_GE(std::chrono::steady_clock::now() - began, 5s);
  EXPECT_LE(longest, 2000);
  EXPECT_EQ(job->wait(), 0);
}

TEST_F(RunCommand, HoldAtLeastOutlastsASignalThatComesAfterTheCommand) {
  const auto job = start({"--max-ttl", "5s", "--hold-at-least", "1h"}, "echo $$ > $DIR/shell");
  const std::string command = "/proc/" + std::to_string(pid_in("shell"));
  ASSERT_TRUE(eventually([&] { return access(command.c_str(), F_OK) != 0; }));
  job->signal(SIGTERM);
  EXPECT_EQ(job->wait(), 0);
  EXPECT_GE(std::ranges::count_if(
                nodes, [](const RedisServer& node) { return node.command({"PTTL", "job"}).integer > 3'000'000; }),
            2);
  EXPECT_TRUE(exited(redlock({"run", "--max-ttl", "5s", "-n", "job", "--", "true"}), 75));
}

TEST_F(RunCommand, ARefusedRequestTouchesNoLock) {
  for (const std::string action : {"run job -- true", "acquire job"}) {
    const auto with = [&](const std::string& flags) {
      return shell("$R " + std::string(action).insert(action.find(' '), flags));
    };
    EXPECT_TRUE(exited(with(" --payload " + std::string(1025, 'x')), 64, "payload"));
    EXPECT_TRUE(exited(with(" --permits 2 --count 3"), 64, "count"));
    EXPECT_TRUE(exited(with(" --permits 2 --count 0"), 64, "count"));
  }
  for (const RedisServer& node : nodes) {
    EXPECT_EQ(node.count_lock_keys(), 0);
  }
}

TEST_F(RunCommand, BadUsageSaysWhatToChange) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "say what to do"},
      {{"run", "job"}, "no command to run"},
      {{"run", "job", "true"}, "Put -- before"},
      {{"run", "--", "true"}, "NAME is missing"},
      {{"run", "--ttl", "soon", "job", "--", "true"}, "is not a duration"},
      {{"run", "--ttl", "0", "job", "--", "true"}, "Make it positive"},
      {{"run", "--ttl", "2m", "job", "--", "true"}, "above the max_ttl"},
      {{"run", "--ttl", "2s", "--kill-after", "2s", "job", "--", "true"}, "does not fit"},
      {{"run", "-n", "-w", "1", "job", "--", "true"}, "excludes"},
      {{"run", "--shared", "--hold-at-least", "1", "job", "--", "true"}, "excludes"},
      {{"run", "--permits", "0", "job", "--", "true"}, "from 1 to 1000"},
      {{"run", "--count", "2", "job", "--", "true"}, "requires --permits"},
      {{"run", "--max-hold", "0", "job", "--", "true"}, "Make it positive"},
      {{"run", "--max-hold", "1", "--hold-at-least", "2", "job", "--", "true"}, "longer than --max-hold"},
      {{"run", "--outage-wait", "soon", "job", "--", "true"}, "is not a duration"},
      {{"acquire"}, "NAME is missing"},
      {{"acquire", "job", "--", "true"}, "too many arguments"},
      {{"renew"}, "HANDLE is missing"},
      {{"renew", "job", "hunter2"}, "too many arguments"},
      {{"release", "hunter2"}, "release --handle HANDLE"},
      {{"release", "job", "--handle", "hunter2"}, "without NAME"},
      {{"release", "job", "--token", ""}, "token is empty"},
      {{"watch"}, "NAME is missing"},
      {{"watch", "__redlock__:floors"}, "reserved"},
      {{"release", "job"}, "--token is required"},
      {{"inspect", "__redlock__:floors"}, "reserved"},
      {{"doctor", "--password=hunter2"}, "no option --password here"},
      {{"doctor", "redis://:hunter2@127.0.0.1"}, "too many arguments"}};
  for (const auto& [words, message] : cases) {
    const Finished finished = redlock(words);
    EXPECT_TRUE(exited(finished, 64, message));
    EXPECT_FALSE(contains(finished.output, "hunter2"));
  }
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "doctor"}, {"REDLOCK_NODES="}), 64, "REDLOCK_NODES"));
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "doctor"}, {"REDLOCK_MAX_TTL=x"}), 64, "REDLOCK_MAX_TTL"));
}

}  // namespace
}  // namespace redlock::support
