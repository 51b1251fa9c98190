#include <csignal>

#include "command.hpp"
#include "support/programs.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Handles : public Command {
 protected:
  std::string acquire(const std::string& flags = "") const {
    const Finished finished = shell("$R acquire " + flags + " job 2>/dev/null");
    EXPECT_TRUE(exited(finished, 0));
    EXPECT_EQ(finished.output.find_first_of(" \n"), finished.output.size() - 1) << finished.output;
    return finished.output.substr(0, finished.output.size() - 1);
  }

  void expect_refused(const std::string& handle, int status) const {
    for (const Finished& finished : {redlock({"renew", handle}), redlock({"release", "--handle", handle})}) {
      EXPECT_TRUE(exited(finished, status, "handle"));
      EXPECT_TRUE(handle.empty() || !contains(finished.output, handle.substr(0, 20))) << finished.output;
    }
  }

  nlohmann::json holder() const { return report({"inspect", "job"})["holders"].at(0); }
};

TEST_F(Handles, CarryALockThroughSteps) {
  const std::string handle = acquire("--ttl 20s --payload step-1");
  EXPECT_TRUE(exited(redlock({"acquire", "-n", "job"}), 75, "(payload step-1)"));
  EXPECT_TRUE(exited(redlock({"renew", handle}), 0, "Renewed for "));
  EXPECT_LE(holder()["time_left_ms"], 20'000);
  EXPECT_GT(report({"renew", "--ttl", "60s", "--handle", handle})["time_left_ms"], 20'000);
  EXPECT_GT(holder()["time_left_ms"], 20'000);
  EXPECT_EQ(holder()["payload"], "step-1");

  const auto waiter = start({}, "true");
  ASSERT_TRUE(has_waiter());
  EXPECT_TRUE(exited(redlock({"release", "--handle", handle}), 0, "Released job."));
  EXPECT_EQ(waiter->wait(), 0);
  expect_refused(handle, 76);
}

TEST_F(Handles, JsonHasTheFence) {
  const long long before = std::stoll(shell("$R run job -- printenv REDLOCK_FENCE").output);
  const nlohmann::json taken = report({"acquire", "job"});
  EXPECT_EQ(taken["name"], "job");
  EXPECT_GT(taken["fence"], before);
  EXPECT_EQ(taken["fence"], nodes.open().adopt(taken["handle"].get<std::string>())->fence().value());
}

TEST_F(Handles, CarryReadersAndPermitsToo) {
  for (const Words& words :
       {Words{"acquire", "--shared", "job"}, {"acquire", "--permits", "3", "--count", "2", "job"}}) {
    const nlohmann::json taken = report(words);
    EXPECT_TRUE(taken.at("fence").is_null());
    EXPECT_EQ(report({"inspect", "job"})["holders"].size(), words[1] == "--shared" ? 1 : 2);
    EXPECT_TRUE(exited(redlock({"renew", taken["handle"]}), 0));
    EXPECT_EQ(report({"release", "--handle", taken["handle"]})["name"], "job");
    EXPECT_EQ(report({"inspect", "job"})["state"], "free");
  }
}

TEST_F(Handles, AreReadFromStandardInputAndAsPasted) {
  EXPECT_TRUE(exited(shell(R"($R acquire job > $DIR/handle && $R renew - < $DIR/handle &&
                              $R renew " $(tr a-z A-Z < $DIR/handle) " &&
                              sed 's/$/\r/' $DIR/handle | $R release --handle -)"),
                     0, "Released job."));
  EXPECT_TRUE(exited(shell("$R renew - < /dev/null"), 64, "handle"));
  EXPECT_TRUE(exited(shell("$R renew - < /dev/zero"), 64, "handle"));
}

TEST_F(Handles, ADamagedOneChangesNothing) {
  const std::string handle = acquire("--ttl 60s");
  const nlohmann::json before = holder();
  std::string altered = handle;
  char& letter = altered[handle.size() / 2];
  letter = letter == 'a' ? 'b' : 'a';
  for (const std::string& damaged : {handle.substr(0, handle.size() - 1), handle.substr(1), altered, std::string()}) {
    expect_refused(damaged, 64);
  }
  EXPECT_TRUE(exited(redlock({"renew", "--ttl", "2m", handle}), 64, "call `redlock renew` in time"));
  const Finished no_ttl = redlock({"renew", "--ttl", handle});
  EXPECT_TRUE(exited(no_ttl, 64, "too long for a duration"));
  EXPECT_FALSE(contains(no_ttl.output, handle.substr(0, 20)));
  EXPECT_EQ(holder()["token"], before["token"]);
  EXPECT_LE(holder()["time_left_ms"], before["time_left_ms"]);
}

TEST_F(Handles, AnExpiredOneLeavesTheNextHolderAlone) {
  const std::string handle = acquire("--ttl 2s");
  const auto next = nodes.open().acquire("job", {.wait = 60s});
  ASSERT_TRUE(succeeded(next));
  expect_refused(handle, 76);
  EXPECT_EQ(holder()["token"], next->token());
}

TEST_F(Handles, OneThatCannotBePrintedLeavesTheLockFree) {
  // The last is a pipe whose reader has gone.
  for (const std::string script :
       {"$R acquire job > /dev/full", "$R acquire job >&-", "exec 3> >(:); wait $!; $R acquire job >&3"}) {
    EXPECT_TRUE(exited(shell(script), 74, "released again")) << script;
    EXPECT_FALSE(is_held());
  }
}

TEST_F(Handles, ASignalEndsTheWaitForOne) {
  const auto lease = nodes.open().acquire("job");
  Watched waiter({"env", "--default-signal", REDLOCK_COMMAND, "acquire", "-q", "job"}, environment());
  ASSERT_TRUE(has_waiter());
  waiter.process.signal(SIGINT);
  EXPECT_EQ(waiter.process.wait(), 130);
  EXPECT_EQ(waiter.output(), "");
  EXPECT_TRUE(report({"inspect", "job"})["waiters"].empty());
}

TEST_F(Handles, NeedAQuorum) {
  const std::string handle = acquire();
  nodes[0].kill();
  nodes[1].kill();
  EXPECT_TRUE(exited(redlock({"renew", handle}), 69, "no quorum"));
  EXPECT_TRUE(exited(redlock({"release", "--handle", handle}), 69, "no quorum"));
}

}  // namespace
}  // namespace redlock::support
