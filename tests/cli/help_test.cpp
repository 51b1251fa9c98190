// The manuals and the completions are checked against `--help`, which the parser writes.

#include <regex>
#include <set>
#include <sstream>

#include "command.hpp"

namespace redlock::support {
namespace {

using Names = std::set<std::string>;

Names words_in(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// An empty action stands for the command itself.
std::string help_of(const std::string& action) {
  return run({"sh", "-c", REDLOCK_COMMAND " " + action + " --help"}).output;
}

Names first_column(const std::string& table, const char* pattern) {
  const std::regex cell(pattern);
  Names names;
  for (std::sregex_iterator match(table.begin(), table.end(), cell); match != std::sregex_iterator(); ++match) {
    names.merge(words_in(match->str(1)));
  }
  return names;
}

// From version 2.5, CLI11 gives long flags a column of their own, and writes its headings in capitals.
Names flags_of(const std::string& action) { return first_column(help_of(action), R"(\n {2,12}((-\w, +)?-\S+))"); }

Names all_actions() {
  const std::string help = help_of("");
  const std::size_t start = std::min(help.find("Subcommands:"), help.find("SUBCOMMANDS:"));
  return first_column(help.substr(start, help.find("Examples:") - start), R"(\n  ([\w-]+))");
}

TEST(Help, EveryActionAndFlagIsInTheManPageAndTheManual) {
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "--version"}), 0, "redlock "));
  const std::string manual =
      run({"cat", REDLOCK_SOURCE_DIR "/docs/command.md", REDLOCK_SOURCE_DIR "/docs/settings.md"}).output;
  std::string man = run({"cat", REDLOCK_SOURCE_DIR "/cli/redlock.1.in"}).output;
  std::erase(man, '\\');
  ASSERT_TRUE(all_actions().contains("doctor"));
  for (const std::string& action : all_actions()) {
    EXPECT_TRUE(exited(run({REDLOCK_COMMAND, action, "--help"}), 0, "Example"));
    Names expected = flags_of(action);
    EXPECT_EQ(expected.contains("--json"), action != "run" && action != "schema");
    expected.insert("redlock " + action);
    for (const std::string& words : expected) {
      EXPECT_TRUE(contains(man, words)) << words;
      EXPECT_TRUE(contains(manual, words)) << words;
    }
  }
}

TEST(Help, ExamplesKeepTheirColumns) {
  EXPECT_TRUE(contains(help_of("run"), "\n\nExamples:\n  redlock run migrations -- ./migrate.sh               wait"));
}

class Completion : public ::testing::TestWithParam<std::string> {
 protected:
  Names offers(const std::string& line) const {
    const std::string script = REDLOCK_SOURCE_DIR "/tests/cli/complete.zsh";
    return words_in(run({"timeout", "60", "zsh", "-f", script, GetParam(), line}, {"DIR=" + dir.path()}).output);
  }

  TempDir dir;
};

TEST_P(Completion, OffersJustTheActionsAndFlagsOfTheParser) {
  EXPECT_EQ(offers("redlock "), all_actions());
  EXPECT_EQ(offers("redlock -"), flags_of(""));
  for (const std::string& action : all_actions()) {
    EXPECT_EQ(offers("redlock " + action + " -"), flags_of(action)) << action;
  }
}

TEST_P(Completion, KnowsAValueFromAnAction) {
  EXPECT_EQ(offers("redlock --key-prefix list re"), (Names{"release", "renew"}));
  EXPECT_EQ(offers("redlock --nodes=a:1 --allow-eviction run list --max-h"), Names{"--max-hold"});
  EXPECT_EQ(offers("redlock --max-ttl "), Names{});
}

TEST_P(Completion, OffersModesAndFiles) {
  dir.write("secret.txt", "");
  EXPECT_EQ(offers("redlock run --expiry "), (Names{"classic", "confirmed", "watched"}));
  EXPECT_EQ(offers("redlock list --expiry=w"), Names{GetParam() == "bash" ? "--expiry=watched" : "watched"});
  EXPECT_EQ(offers("redlock schema "), (Names{"postgres", "mysql", "redis"}));
  EXPECT_EQ(offers("redlock list --password-file sec"), Names{"secret.txt"});
}

TEST_P(Completion, GoesOnWithTheCommandToRun) {
  dir.write("secret.txt", "");
  EXPECT_TRUE(offers("redlock run -n job -- slee").contains("sleep"));
  EXPECT_EQ(offers("redlock run job -- cat sec"), Names{"secret.txt"});
  EXPECT_FALSE(offers("redlock run job -- true --max-h").contains("--max-hold"));
}

INSTANTIATE_TEST_SUITE_P(Shells, Completion, ::testing::Values("bash", "zsh"),
                         [](const auto& shell) { return shell.param; });

}  // namespace
}  // namespace redlock::support
