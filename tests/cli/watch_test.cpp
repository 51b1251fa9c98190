#include <csignal>
#include <sstream>

#include "command.hpp"
#include "support/programs.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class WatchCommand : public Command {
 protected:
  Watched watch(Words flags = {}) const {
    flags.insert(flags.begin(), {"env", "--default-signal", REDLOCK_COMMAND, "watch", "job"});
    return {flags, environment()};
  }

  const Client client = nodes.open();
};

TEST_F(WatchCommand, NamesEveryHolderUntilASignal) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Watched watcher = watch();
    ASSERT_TRUE(watcher.says("Z job is free.\n")) << watcher.output();
    auto one = client.acquire_shared("job", {.payload = "one"});
    auto two = client.acquire_shared("job", {.payload = "two"});
    EXPECT_TRUE(watcher.says("(payload one), shared") && watcher.says("(payload two), shared")) << watcher.output();
    EXPECT_TRUE(watcher.says(this_pid()));
    watcher.process.signal(signal);
    EXPECT_EQ(watcher.process.wait(), 128 + signal);
    ASSERT_TRUE(succeeded(one->release()) && succeeded(two->release()));
  }
}

TEST_F(WatchCommand, PrintsOneLineOfJsonForEachChange) {
  auto lease = client.acquire("job", {.payload = "10.0.0.1:80"});
  // In an outage, a free lock is believed to be free for one more node timeout.
  const Watched watcher = watch({"--json", "--node-timeout", "3s"});
  ASSERT_TRUE(watcher.says("\n"));
  ASSERT_TRUE(succeeded(lease->release()));
  ASSERT_TRUE(watcher.says("\"free\""));
  nodes[0].kill();
  nodes[1].kill();
  ASSERT_TRUE(watcher.says("\"unknown\"")) << watcher.output();

  std::vector<nlohmann::json> changes;
  std::istringstream lines(watcher.output());
  for (std::string line; std::getline(lines, line);) {
    changes.push_back(nlohmann::json::parse(line));
  }
  ASSERT_EQ(changes.size(), 3) << watcher.output();
  EXPECT_EQ(changes[0]["holders"].at(0)["token"], lease->token());
  EXPECT_EQ(changes[0]["holders"].at(0)["payload"], "10.0.0.1:80");
  EXPECT_EQ(changes[1]["name"], "job");
  EXPECT_TRUE(changes[1]["time"].get<std::string>().ends_with('Z'));
}

TEST_F(WatchCommand, EndsWithItsReaderThoughNothingChanges) {
  EXPECT_TRUE(exited(shell("$R watch job | head -n 1"), 0, "job is free."));
  EXPECT_TRUE(exited(shell("$R watch job > /dev/full"), 74, "cannot write"));
}

}  // namespace
}  // namespace redlock::support
