// Variables that are misspelt, or that belong to someone else.

#include "command.hpp"

namespace redlock::support {
namespace {

class Variables : public Command {
 protected:
  Finished redlock_with(Words variables, Words words) const {
    variables.insert(variables.begin(), "env");
    variables.emplace_back(REDLOCK_COMMAND);
    words.insert(words.begin(), variables.begin(), variables.end());
    return run(words, environment());
  }
};

TEST_F(Variables, UnknownOneIsNamedWithTheNearestAndWithoutItsValue) {
  for (const auto& [name, nearest] : {std::pair<std::string, std::string>{"REDLOCK_KEYPREFIX", "KEY_PREFIX"},
                                      {"REDLOCK_PASSWORD", "PASSWORD_FILE"},
                                      {"redlock_max_ttl", "MAX_TTL"},
                                      {"REDLOCK_TTL", "MAX_TTL"},
                                      {"REDLOCK_TIMEOUT", "NODE_TIMEOUT"},
                                      {"REDLOCK_RESTART_GAURD", "RESTART_GUARD"},
                                      {"REDLOCK_SSL_CA", "TLS_CA_FILE"},
                                      {"REDLOCK_URL", "NODES"}}) {
    const Finished finished = redlock_with({name + "=hunter2"}, {"run", "job", "--", "sh", "-c", "exit 7"});
    EXPECT_TRUE(exited(finished, 7, name + ", so it is ignored."));
    EXPECT_TRUE(exited(finished, 7, "The nearest is REDLOCK_" + nearest));
    EXPECT_FALSE(contains(finished.output, "hunter2"));
  }
}

TEST_F(Variables, EveryActionWarns) {
  for (const Words& action : {Words{"list"}, {"inspect", "job"}, {"release", "job", "--token", "x"}}) {
    EXPECT_TRUE(exited(redlock_with({"REDLOCK_KEYPREFIX=a:"}, action), redlock(action).status, "REDLOCK_KEY_PREFIX"));
  }
}

TEST_F(Variables, NameWithAByteOrderMarkExplainsWhyThereAreNoNodes) {
  EXPECT_TRUE(exited(redlock_with({"REDLOCK_NODES=", "\xEF\xBB\xBFREDLOCK_NODES=a:1"}, {"doctor"}), 64,
                     R"("\ufeffREDLOCK_NODES", so it is ignored)"));
}

TEST_F(Variables, QuotesStayInAKeyPrefixWithAWarning) {
  EXPECT_TRUE(exited(
      redlock_with({"REDLOCK_KEY_PREFIX='a:'"}, {"run", "job", "--", REDLOCK_COMMAND, "list", "--key-prefix", ""}), 0,
      "'a:'job"));
  EXPECT_TRUE(exited(redlock_with({"REDLOCK_KEY_PREFIX=\"a:\""}, {"list"}), 0, "REDLOCK_KEY_PREFIX has quotes"));
}

TEST_F(Variables, ThoseOfKubernetesAndOfAnOuterRunAreLeftAlone) {
  const Finished finished = redlock_with(
      {"REDLOCK_SERVICE_HOST=x", "REDLOCK_PORT=x", "REDLOCK_0_PORT_6379_TCP=x", "REDLOCK_PORT_6379_TCP_ADDR=x",
       "REDLOCK_REDIS_0_SERVICE_PORT=x", "REDLOCK_SERVICE_PORT_REDIS=x", "REDLOCK_KEY_PREFIX=a:"},
      {"run", "outer", "--", REDLOCK_COMMAND, "run", "inner", "--", "true"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.output, "");
}

}  // namespace
}  // namespace redlock::support
