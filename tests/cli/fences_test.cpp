// `redlock schema` and `redlock raise-fences`.

#include "command.hpp"

namespace redlock::support {
namespace {

TEST(Schema, PrintsTheKitsOwnFileHoweverTheDatabaseIsTypedAndNeedsNoNodes) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"postgres", "postgres.sql"}, {" PostgreSQL\r\n", "postgres.sql"},
      {"mysql", "mysql.sql"},       {"MariaDB", "mysql.sql"},
      {"redis", "redis.lua"},       {"Valkey", "redis.lua"}};
  for (const auto& [database, file] : files) {
    const Finished printed = run({REDLOCK_COMMAND, "schema", database}, {"REDLOCK_NODES=", "REDLOCK_MAX_TTL=never"});
    EXPECT_TRUE(exited(printed, 0, "redlock_enter"));
    EXPECT_EQ(printed.output, run({"cat", REDLOCK_SOURCE_DIR "/kit/" + file}).output) << database;
  }
}

TEST(Schema, RefusesAnotherDatabaseAndReportsAFailedWrite) {
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "schema", "oracle"}), 64, "postgres, mysql or redis"));
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "schema"}), 64, "DATABASE"));
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "schema", "redis", "mysql"}), 64, "too many"));
  EXPECT_TRUE(exited(run({"sh", "-c", REDLOCK_COMMAND " schema redis >/dev/full"}), 74));
}

class RaisingFences : public Command {
 protected:
  std::int64_t fence_of(const std::string& name) const {
    return std::stoll(redlock({"run", name, "--", "printenv", "REDLOCK_FENCE"}).output);
  }

  /// As if the clocks had been set back by a year since the resource recorded it.
  const std::int64_t recorded = fence_of("old") + (std::chrono::days(365) / std::chrono::microseconds(1));
};

TEST_F(RaisingFences, LiftsEveryNameAndNeverLowersOne) {
  const std::string number = std::to_string(recorded);
  EXPECT_TRUE(exited(redlock({"raise-fences", " 0" + number + "\r\n"}), 0, "Every later fence exceeds " + number));
  const std::int64_t first = fence_of("old");
  EXPECT_GT(first, recorded);
  EXPECT_GT(fence_of("new"), recorded);
  EXPECT_EQ(report({"raise-fences", "5"}), (nlohmann::json{{"fences_above", 5}}));
  EXPECT_GT(fence_of("old"), first);
}

TEST_F(RaisingFences, RemovesEveryLowerFloorWhichAnEarlierReleaseWouldGoBy) {
  Words fill{"ZADD", "__redlock__:floors"};
  // After an earlier raise, thousands of names have the same floor.
  for (int name = 1; name <= 7000; ++name) {
    fill.insert(fill.end(), {std::to_string(1 + (name / 5000)), "name" + std::to_string(name)});
  }
  on_all(fill);
  EXPECT_TRUE(exited(redlock({"raise-fences", std::to_string(recorded)}), 0));
  for (const RedisServer& node : nodes) {
    EXPECT_EQ(node.command({"ZCARD", "__redlock__:floors"}).integer, 1);
  }
}

TEST_F(RaisingFences, WorksOnNodesThatAreStillGuardedAndFailsIfOneRestartWouldUndoIt) {
  on_all({"FLUSHALL"});
  EXPECT_TRUE(exited(shell("REDLOCK_RESTART_GUARD=1 $R raise-fences " + std::to_string(recorded)), 0));
  EXPECT_GT(fence_of("old"), recorded);
  nodes[0].kill();
  EXPECT_TRUE(exited(redlock({"raise-fences", "5"}), 69, "one restart would undo it"));
  nodes[1].kill();
  EXPECT_TRUE(exited(redlock({"raise-fences", "5"}), 69, "no quorum"));
}

TEST_F(RaisingFences, RefusesWhatIsNoFence) {
  for (const char* word : {"", "1.8e15", "0x10", "1,000", "99999999999999999999"}) {
    EXPECT_TRUE(exited(redlock({"raise-fences", word}), 64, "FENCE")) << word;
  }
  for (const char* word : {"0", "-1", "7881299347898368"}) {
    EXPECT_TRUE(exited(redlock({"raise-fences", word}), 64, "below 2^53 - 2^50")) << word;
  }
  EXPECT_TRUE(exited(redlock({"raise-fences"}), 64, "FENCE"));
  EXPECT_LT(fence_of("old"), recorded);
}

}  // namespace
}  // namespace redlock::support
