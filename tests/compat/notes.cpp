// Each release reads the notes that the other leaves about its settings.

#include "fleet.hpp"

namespace redlock::compat {
namespace {

using support::Finished;
using support::RedisServer;

::testing::AssertionResult objects(const Finished& finished, const std::string& reason) {
  return ::testing::AssertionResult(finished.status == 78 && finished.output.find(reason) != std::string::npos)
         << "status " << finished.status << ": " << finished.output;
}

class Notes : public Fleet {
 protected:
  void SetUp() override {
    Fleet::SetUp();
    allow_inspection();
    // The doctor objects to a guard that is off.
    use("REDLOCK_RESTART_GUARD=1");
    stamp_as_watched(nodes);
  }

  void stamp_as_watched(support::Nodes& group) const {
    for (const RedisServer& node : group) {
      node.command({"SET", side_key("stamp"), "1 " + info_field(node, "run_id") + ":0 1 0 0 0 86400000"});
    }
  }

  /// Whether every node comes to have a note of that release's format.
  bool has_left_notes(const Side& side) {
    const std::string start = side.command == TODAYS_COMMAND ? "3 " : std::to_string(GetParam().release.format) + " ";
    return on_every_node([&](const RedisServer& node) {
      return std::ranges::any_of(node.command({"ZRANGE", side_key("notes"), "0", "-1"}).elements,
                                 [&](const support::RedisReply& note) { return note.text.starts_with(start); });
    });
  }
};

TEST_P(Notes, EqualSettingsRaiseNoAlarm) {
  const Caller first = one.try_for("plain", "first");
  ASSERT_TRUE(first.granted());
  ASSERT_TRUE(has_left_notes(one));
  const Caller second = other.try_for("plain", "second");
  ASSERT_TRUE(second.granted());
  ASSERT_TRUE(has_left_notes(other));
  for (const Side* side : {&one, &other}) {
    const Finished doctor = side->run({"doctor"});
    EXPECT_EQ(doctor.status, 0) << doctor.output;
    EXPECT_NE(side->ask({"metrics"}).find("\nredlock_client_disagreements 0\n"), std::string::npos);
  }
}

TEST_P(Notes, AnotherMaxTtlOrExpiryRaisesTheAlarmAndRefusesNobody) {
  one.environment.insert(one.environment.end(), {"REDLOCK_MAX_TTL=70s", "REDLOCK_EXPIRY=classic"});
  const Caller holder = one.try_for("plain", "held");
  ASSERT_TRUE(holder.granted());
  ASSERT_TRUE(has_left_notes(one));
  const Finished doctor = other.run({"doctor"});
  EXPECT_TRUE(objects(doctor, "70000 ms"));
  EXPECT_TRUE(objects(doctor, "classic"));
  EXPECT_TRUE(starts_at_once(other.job("free")));
}

TEST_P(Notes, AWrongListIsFoundAndTodaysNewcomerIsRefused) {
  support::Nodes strangers(2);
  stamp_as_watched(strangers);
  if (GetParam().restricted) {
    for (const RedisServer& node : strangers) {
      node.command(acl_rule(0));
      node.command(acl_rule(1));
    }
  }
  // A server that may have started after a note was written could be one of the note's, at a new address. What release
  // 0.2.0 writes of its servers can be as old as twice the node timeout plus three health checks, which is 16 s here.
  use("REDLOCK_NODE_TIMEOUT=5s");
  ASSERT_TRUE(wait_for_uptime(strangers, GetParam().old_leads ? 19 : 3));
  Caller holder = one.try_for("plain", "held");
  ASSERT_TRUE(holder.granted());
  ASSERT_TRUE(has_left_notes(one));

  other.environment.push_back(node_list({nodes[2].address(), strangers[0].address(), strangers[1].address()}));
  // Only the note can have told it of this address.
  EXPECT_TRUE(objects(other.run({"doctor"}), nodes[0].address()));
  if (GetParam().old_leads) {
    EXPECT_TRUE(objects(other.job("held"), nodes[0].address()));
    const Finished doctor = one.run({"doctor"});
    EXPECT_EQ(doctor.status, 0) << "the newcomer left a note: " << doctor.output;
  }
  EXPECT_EQ(holder.release(), "");
}

INSTANTIATE_TEST_SUITE_P(Mixed, Notes, ::testing::ValuesIn(pairings(2)), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
