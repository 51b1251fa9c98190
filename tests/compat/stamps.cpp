// Both releases keep the restart guard with the same stamp.

#include "fleet.hpp"

namespace redlock::compat {
namespace {

using support::RedisServer;

constexpr std::int64_t guard_ms = 2022;  ///< `max_ttl` and its drift.

class Stamps : public Fleet {
 protected:
  void SetUp() override {
    Fleet::SetUp();
    use("REDLOCK_RESTART_GUARD=1");
    use("REDLOCK_MAX_TTL=2s");
  }

  Words stamp_of(const RedisServer& node) const { return words_of(node.command({"GET", side_key("stamp")}).text); }

  std::int64_t watched(const RedisServer& node) const {
    const Words stamp = stamp_of(node);
    return stamp.empty() ? 0 : std::stoll(stamp.at(6));
  }

  /// Each node's id and history.
  Words identities() {
    Words all;
    for (const RedisServer& node : nodes) {
      const Words stamp = stamp_of(node);
      all.push_back(stamp.empty() ? "" : stamp.at(0) + " " + stamp.at(1));
    }
    return all;
  }

  /// Every running client makes a health check or two in that time.
  bool are_watched_for_another_guard() {
    std::int64_t most = 0;
    for (const RedisServer& node : nodes) {
      most = std::max(most, watched(node));
    }
    return on_every_node([&](const RedisServer& node) { return watched(node) > most + guard_ms; });
  }
};

TEST_P(Stamps, TimeThatAServiceHasWatchedLetsTheOtherReleasesJobInAtOnce) {
  const Caller service = one.wait_for("waiting", "service");
  ASSERT_TRUE(service.granted());
  ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return watched(node) >= guard_ms; }));
  // Under `watched`, nothing but the count can end the old release's guard.
  for (const std::string expiry : {"confirmed", "watched"}) {
    other.environment.push_back("REDLOCK_EXPIRY=" + expiry);
    EXPECT_TRUE(starts_at_once(other.job(expiry))) << expiry;
  }
}

TEST_P(Stamps, NeitherReplacesTheOthers) {
  // The two must also agree on the count of these.
  on_all({"SWAPDB", "1", "2"});
  nodes[1].command({"REPLICAOF", "NO", "ONE"});
  nodes[2].command({"SLAVEOF", "NO", "ONE"});
  Caller first = one.wait_for("waiting", "first");
  ASSERT_TRUE(first.granted());
  ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return watched(node) > 0; }));
  const Words before = identities();

  const Caller second = other.wait_for("waiting", "second");
  ASSERT_TRUE(second.granted());
  ASSERT_TRUE(are_watched_for_another_guard());
  EXPECT_EQ(identities(), before);

  // Now only the second can raise the count.
  first.release();
  ASSERT_TRUE(are_watched_for_another_guard());
  EXPECT_EQ(identities(), before);
}

TEST_P(Stamps, BothSettleOnOneNewStampAfterAFlushOrASwap) {
  const Caller first = one.wait_for("waiting", "first");
  const Caller second = other.wait_for("waiting", "second");
  ASSERT_TRUE(first.granted());
  ASSERT_TRUE(second.granted());
  ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return watched(node) > 0; }));
  const Words before = identities();
  nodes[0].command({"FLUSHALL"});
  nodes[1].command({"SWAPDB", "1", "2"});
  ASSERT_TRUE(support::eventually([&] { return identities()[1] != before[1]; }));
  ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return watched(node) >= guard_ms; }));
  const Words after = identities();
  EXPECT_NE(after[0], before[0]);
  EXPECT_EQ(after[2], before[2]);
  ASSERT_TRUE(are_watched_for_another_guard());
  EXPECT_EQ(identities(), after);
}

INSTANTIATE_TEST_SUITE_P(Mixed, Stamps, ::testing::ValuesIn(pairings(2)), ::testing::PrintToStringParamName());

class RollbackCounter : public Stamps {
 protected:
  Words counters_on(const RedisServer& node) const {
    Words counters;
    for (const auto& item : node.command({"ZRANGE", side_key("checks"), "0", "-1", "WITHSCORES"}).elements) {
      counters.push_back(item.text);
    }
    return counters;
  }
};

TEST_P(RollbackCounter, SurvivesTheOldReleasesHealthChecks) {
  Caller witness = today().wait_for("waiting", "witness");
  ASSERT_TRUE(witness.granted());
  ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return watched(node) >= guard_ms; }));
  witness.process().freeze();
  const Words stamps = identities();

  const Caller service = old().wait_for("waiting", "service");
  ASSERT_TRUE(service.granted());
  const Words counters = counters_on(nodes[0]);
  ASSERT_FALSE(counters.empty());
  ASSERT_TRUE(are_watched_for_another_guard());
  EXPECT_EQ(counters_on(nodes[0]), counters);

  // It would replace the stamp of a node whose counter had fallen.
  witness.process().thaw();
  ASSERT_TRUE(support::eventually([&] { return counters_on(nodes[0]) != counters; }));
  ASSERT_TRUE(are_watched_for_another_guard());
  EXPECT_EQ(identities(), stamps);
}

TEST_P(RollbackCounter, ShowsARollbackAlthoughTheOldReleaseGoesOnWithTheOldStamp) {
  const Caller service = old().wait_for("waiting", "service");
  Caller witness = today().wait_for("waiting", "witness");
  ASSERT_TRUE(service.granted());
  ASSERT_TRUE(witness.granted());
  const std::string stamp = nodes[0].command({"GET", side_key("stamp")}).text;
  ASSERT_FALSE(nodes[0].command({"COPY", side_key("checks"), "snapshot"}).is_error());
  ASSERT_TRUE(are_watched_for_another_guard());

  witness.process().freeze();
  nodes[0].command({"SET", side_key("stamp"), stamp});
  ASSERT_FALSE(nodes[0].command({"RENAME", "snapshot", side_key("checks")}).is_error());
  ASSERT_TRUE(are_watched_for_another_guard());
  ASSERT_EQ(stamp_of(nodes[0]).at(0), words_of(stamp).at(0));

  witness.process().thaw();
  EXPECT_TRUE(support::eventually([&] { return stamp_of(nodes[0]).at(0) != words_of(stamp).at(0); }));
}

INSTANTIATE_TEST_SUITE_P(Mixed, RollbackCounter, ::testing::ValuesIn(one_way_pairings(2)),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
