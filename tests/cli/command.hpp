#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {

using Words = std::vector<std::string>;

inline bool contains(std::string_view text, std::string_view words) { return text.find(words) != std::string::npos; }

inline ::testing::AssertionResult exited(const Finished& finished, int status, std::string_view words = {}) {
  return ::testing::AssertionResult(finished.status == status && contains(finished.output, words))
         << "status " << finished.status << ":\n"
         << finished.output;
}

inline bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

/// How the command names a holder in the test's own process.
inline std::string this_pid() { return "(pid " + std::to_string(getpid()) + ")"; }

/// The letter that ps shows, or 'X' if the process has ended.
inline char state_of(pid_t pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line);
  const char state = line.empty() ? 'X' : line.at(line.rfind(')') + 2);
  return state == 'Z' ? 'X' : state;
}

/// Three nodes, and the command set up for them. Scripts find a scratch folder in $DIR.
class Command : public ::testing::Test {
 protected:
  /// Writes its own pid to "shell" and its child's to "sleeper", then waits.
  static constexpr const char* sleeps = "sleep 600 & echo $$ > $DIR/shell; echo $! > $DIR/sleeper; wait";

  Words environment() const {
    return {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_RESTART_GUARD=0", "REDLOCK_NODE_TIMEOUT=60s",
            "DIR=" + dir.path()};
  }

  Finished redlock(Words words) const {
    words.insert(words.begin(), REDLOCK_COMMAND);
    return run(words, environment());
  }

  /// `redlock run FLAGS job -- sh -c SCRIPT` in the background, with its output in "output".
  std::unique_ptr<Process> start(Words flags, const std::string& script) const {
    flags.insert(flags.begin(), {"env", "--default-signal", REDLOCK_COMMAND, "run"});
    flags.insert(flags.end(), {"job", "--", "sh", "-c", script});
    return std::make_unique<Process>(
        flags, Process::Setup{.environment = environment(), .output_file = dir.path() + "/output"});
  }

  /// A line of bash, in which `$R` is the command. A failure anywhere in a pipe counts.
  Finished shell(const std::string& script) const {
    return run({"bash", "-o", "pipefail", "-c", "R=$0; " + script, REDLOCK_COMMAND}, environment());
  }

  nlohmann::json report(Words words) const {
    words.emplace_back("--json");
    return nlohmann::json::parse(redlock(std::move(words)).output);
  }

  /// Waits for what `start` has started to print the words.
  ::testing::AssertionResult prints(const std::string& words) const {
    const bool printed = eventually([&] { return contains(dir.read("output"), words); });
    return ::testing::AssertionResult(printed) << dir.read("output");
  }

  /// Waits for a script to write a pid there.
  pid_t pid_in(const std::string& file) const {
    EXPECT_TRUE(eventually([&] { return dir.read(file).ends_with('\n'); })) << dir.read("output");
    return std::stoi(dir.read(file));
  }

  bool is_held() const { return nodes.count_key("job") >= 2; }

  bool is_on_all(const std::string& key) const {
    return eventually([&] { return nodes.count_key(key) == nodes.size(); });
  }

  bool has_waiter() {
    return eventually([&] { return nodes.count_key("__redlock__:queue:job") > 0; });
  }

  void on_all(const Words& command) {
    for (const RedisServer& node : nodes) {
      ASSERT_FALSE(node.command(command).is_error());
    }
  }

  Nodes nodes{3};
  TempDir dir;
};

}  // namespace redlock::support
