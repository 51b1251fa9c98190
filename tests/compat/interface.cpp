// What scripts, dashboards and programs that were written for an old release rely on.

#include <regex>
#include <set>

#include "fleet.hpp"

namespace redlock::compat {
namespace {

using support::Finished;

std::set<std::string> matches(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), std::sregex_token_iterator()};
}

/// Today's text may have more than the old release's, and must have no less.
void expect_all_kept(const Finished& old, const Finished& today, const char* pattern) {
  const std::regex expression(pattern);
  const std::set<std::string> before = matches(old.output, expression);
  const std::set<std::string> now = matches(today.output, expression);
  EXPECT_FALSE(before.empty()) << old.output;
  EXPECT_EQ(today.status, old.status) << today.output;
  for (const std::string& item : before) {
    EXPECT_TRUE(now.contains(item)) << item << " is gone";
  }
}

class Interface : public ::testing::TestWithParam<Release> {
 protected:
  Finished run(const std::string& program, Words words = {}) const {
    words.insert(words.begin(), program);
    return support::run(words, environment);
  }

  support::Nodes nodes{3};
  const Words environment = support::environment_for(nodes);
  const Side old = Side::of(GetParam(), environment);
};

TEST_P(Interface, TheCommandKeepsItsFlagsAndVariables) {
  std::vector<Words> actions{{}, {"run"}, {"inspect"}, {"list"}, {"release"}, {"doctor"}};
  if (GetParam().format >= 2) {
    actions.insert(actions.end(), {{"acquire"}, {"renew"}, {"watch"}});
  }
  for (Words words : actions) {
    words.emplace_back("--help");
    SCOPED_TRACE(words[0]);
    expect_all_kept(run(old.command, words), run(TODAYS_COMMAND, words), R"([\s,\[](--?[a-zA-Z][\w-]*|REDLOCK_\w+))");
  }
}

TEST_P(Interface, TheCommandKeepsItsExitStatuses) {
  const Caller holder = old.try_for("plain", "taken");
  ASSERT_TRUE(holder.granted());
  const support::Port nobody;
  const support::RedisServer guarded({.password = "unknown"});
  const std::vector<std::pair<Words, int>> cases{
      {{"run", "free", "--", "sh", "-c", R"(test "$REDLOCK_NAME" = free -a "$REDLOCK_FENCE" -gt 0)"}, 0},
      {{"run", "--shared", "free", "--", "sh", "-c", "exit 3"}, 3},
      {{"run", "--permits", "2", "taken", "--", "sh", "-c", "kill -TERM $$"}, 143},
      {{"run", "-n", "taken", "--", "true"}, 75},
      {{"run", "-w", "20ms", "-E", "9", "taken", "--", "true"}, 9},
      {{"run", "free", "--", "/"}, 126},
      {{"run", "free", "--", "/no/such/program"}, 127},
      {{"run", "free"}, 64},
      {{"run", "--nodes", nobody.address(), "-n", "free", "--", "true"}, 69},
      {{"run", "--nodes", guarded.address(), "-n", "free", "--", "true"}, 78},
      {{"inspect", "taken"}, 0},
      {{"inspect", "--nodes", nobody.address(), "taken"}, 69},
      {{"list"}, 0},
      {{"release", "taken", "--token", "not-the-holder"}, 76},
      {{"release", "taken"}, 64},
      {{"doctor"}, 78},  // The restart guard is off, and the nodes do not fsync.
      {{"doctor", "--nodes", nobody.address()}, 69},
      {{"--version"}, 0},
  };
  for (const auto& [words, status] : cases) {
    for (const std::string& command : Words{old.command, TODAYS_COMMAND}) {
      const Finished finished = run(command, words);
      EXPECT_EQ(finished.status, status) << command << ::testing::PrintToString(words) << finished.output;
    }
  }
  EXPECT_EQ(run(TODAYS_COMMAND, {"release", "taken", "--token", holder.token()}).status, 0);
}

TEST_P(Interface, TheCommandKeepsTheFieldsOfItsJson) {
  const Caller holder = old.try_for("plain", "taken");
  ASSERT_TRUE(holder.granted());
  for (const Words& words :
       std::vector<Words>{{"inspect", "--json", "taken"}, {"list", "--json"}, {"doctor", "--json"}}) {
    SCOPED_TRACE(words[0]);
    expect_all_kept(run(old.command, words), run(TODAYS_COMMAND, words), R"(("\w+"):)");
  }
}

TEST_P(Interface, EveryMetricKeepsItsNameTypeAndLabels) {
  expect_all_kept(run(old.peer, {"metrics"}), run(todays_peer, {"metrics"}), R"(\n(# TYPE .*|redlock_\S+))");
}

// `run` has compiled all the examples. These are the ones that need only nodes, and end by themselves.
TEST_P(Interface, TheOldExamplesRunOnTodaysLibrary) {
  Words names{"quick_start", "transfer", "nightly_job", "asio", "unit_test"};
  if (GetParam().format >= 2) {
    names.insert(names.end(), {"c_gateway", "sharded"});
  }
  for (const std::string& name : names) {
    const Finished finished = run(GetParam().example(name));
    EXPECT_EQ(finished.status, 0) << name << ": " << finished.output;
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Interface, ::testing::ValuesIn(old_releases), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
