#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <optional>

#include "command.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

/// An interactive shell on a pseudo-terminal, in which `$R` is the command.
class OnATerminal : public Command {
 protected:
  void SetUp() override {
    std::array<char, 64> path{};
    ASSERT_EQ(unlockpt(keyboard_), 0);
    ASSERT_EQ(ptsname_r(keyboard_, path.data(), path.size()), 0);
    Words variables = environment();
    variables.insert(variables.end(), {"R=" REDLOCK_COMMAND, "TERM=dumb", "HISTFILE=", "LC_ALL=C"});
    const std::string start = "exec env --default-signal setsid -c bash --norc --noediting -i <>$0 >&0 2>&0";
    shell_.emplace(Words{"sh", "-c", start, path.data()}, Process::Setup{.environment = variables});
    type("stty -echo; PS1='ready$?>'\n");
    ASSERT_TRUE(shows("ready0>"));
  }

  void TearDown() override { close(keyboard_); }

  void type(std::string_view keys) const {
    ASSERT_EQ(write(keyboard_, keys.data(), keys.size()), static_cast<ssize_t>(keys.size()));
  }

  /// Waits for the words, and forgets the screen up to their end.
  ::testing::AssertionResult shows(const std::string& words) {
    const bool shown = eventually([&] {
      std::array<char, 4096> bytes{};
      const ssize_t size = read(keyboard_, bytes.data(), bytes.size());
      screen_.append(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
      return contains(screen_, words);
    });
    if (!shown) {
      return ::testing::AssertionFailure() << "the screen shows:\n" << screen_;
    }
    screen_.erase(0, screen_.find(words) + words.size());
    return ::testing::AssertionSuccess();
  }

  /// Prints "go", reads a line and repeats it.
  const std::string asks = "sh -c 'echo $$ > $DIR/shell; echo go; read line; echo got $line'";

 private:
  int keyboard_ = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  std::optional<Process> shell_;
  std::string screen_;
};

TEST_F(OnATerminal, TopKeepsDrawingThroughAnOutageUntilItIsInterrupted) {
  type("$R top\n");
  ASSERT_TRUE(shows("Nobody is waiting."));
  const auto lease = nodes.open().acquire("job");
  const auto waiter = start({"--quiet"}, "true");
  ASSERT_TRUE(shows(this_pid() + "  job"));
  nodes[0].kill();
  nodes[1].kill();
  ASSERT_TRUE(shows("Too few nodes answer."));
  type("\x03");
  EXPECT_TRUE(shows("ready130>"));
}

TEST_F(OnATerminal, TheCommandReadsIt) {
  type("$R run job -- " + asks + "\n");
  ASSERT_TRUE(shows("go"));
  type("this\n");
  EXPECT_TRUE(shows("got this"));
  EXPECT_TRUE(shows("ready0>"));
}

TEST_F(OnATerminal, AScriptLendsItAndGetsItBack) {
  dir.write("script", "$R run job -- " + asks + "\necho next; read line; echo then $line\n");
  type("sh $DIR/script\n");
  ASSERT_TRUE(shows("go"));
  type("this\n");
  ASSERT_TRUE(shows("got this"));
  ASSERT_TRUE(shows("next"));
  type("that\n");
  EXPECT_TRUE(shows("then that"));
}

TEST_F(OnATerminal, APagerKeepsIt) {
  type("$R run job -- sh -c 'echo; exec sleep 600' | sh -c 'read a; echo go; read b </dev/tty; echo got $b; cat'\n");
  ASSERT_TRUE(shows("go"));
  type("this\n");
  EXPECT_TRUE(shows("got this"));
  type("\x03");
  EXPECT_TRUE(shows("ready130>"));
}

TEST_F(OnATerminal, CtrlCEndsTheCommandAndTheLoopAroundIt) {
  type("while true; do $R run job -- " + asks + "; done\n");
  ASSERT_TRUE(shows("go"));
  type("\x03");
  EXPECT_TRUE(shows("ready130>"));
  EXPECT_FALSE(is_held());
}

TEST_F(OnATerminal, CtrlZStopsTheCommandAndFgResumesIt) {
  type("$R run job -- " + asks + "\n");
  ASSERT_TRUE(shows("go"));
  type("\x1a");
  ASSERT_TRUE(shows("ready148>"));
  const pid_t command = pid_in("shell");
  EXPECT_EQ(state_of(command), 'T');
  type("fg\n");
  ASSERT_TRUE(eventually([&] { return state_of(command) != 'T'; }));
  type("this\n");
  EXPECT_TRUE(shows("got this"));
  EXPECT_TRUE(shows("ready0>"));
}

TEST_F(OnATerminal, CtrlZStopsAPipeline) {
  type("$R run job -- sh -c 'echo $$ > $DIR/shell; exec sleep 600' | cat\n");
  const pid_t command = pid_in("shell");
  type("\x1a");
  ASSERT_TRUE(shows("ready148>"));
  EXPECT_TRUE(eventually([&] { return state_of(command) == 'T'; }));
  type("kill %1\n");
  EXPECT_TRUE(eventually([&] { return state_of(command) == 'X' && !is_held(); }));
}

TEST_F(OnATerminal, ACommandStoppedPastItsLeaseNeverResumes) {
  type("$R run --ttl 3s job -- " + asks + "\n");
  ASSERT_TRUE(shows("go"));
  type("\x1a");
  ASSERT_TRUE(shows("ready148>"));
  ASSERT_TRUE(eventually([&] { return state_of(pid_in("shell")) == 'X'; }));
  type("fg\n");
  EXPECT_TRUE(shows("ready76>"));
}

TEST_F(OnATerminal, ABackgroundJobWaitsForIt) {
  type("set -b; $R run job -- " + asks + " &\n");
  ASSERT_TRUE(shows("Stopped"));
  type("fg\n");
  ASSERT_TRUE(eventually([&] { return state_of(pid_in("shell")) != 'T'; }));
  type("this\n");
  EXPECT_TRUE(shows("got this"));
}

TEST_F(OnATerminal, ALongWaitNamesTheHolder) {
  const auto lease = nodes.open().acquire("job");
  type("$R run job -- true\n");
  EXPECT_TRUE(shows("waiting for job, which is held by"));
  EXPECT_TRUE(shows(this_pid()));
  type("\x03");
  EXPECT_TRUE(shows("ready130>"));
}

}  // namespace
}  // namespace redlock::support
