// The tools of one release look at the leases of the other, and free them.

#include "fleet.hpp"

namespace redlock::compat {
namespace {

// A grant needs only a quorum, and a report only the nodes that answer, so it may take a moment to settle.
::testing::AssertionResult reports(const Side& side, const Words& question, const std::string& expected) {
  std::string answer;
  return ::testing::AssertionResult(support::eventually([&] { return (answer = side.ask(question)) == expected; }))
         << question[0] << " said: " << answer << "in place of: " << expected;
}

std::string held_by(const Caller& holder, const std::string& name, const std::string& kind) {
  const std::string shown = kind == "shared" || kind == "permit" ? kind : "exclusive";
  return name + " held " + shown + " " + holder.token() + " " + holder.pid();
}

TEST_P(Fleet, ALeaseOfEveryKindIsSeenAndFreed) {
  allow_inspection();
  for (const std::string kind : kinds) {
    SCOPED_TRACE(kind);
    Caller holder = one.try_for(kind, kind);
    ASSERT_TRUE(holder.granted());
    ASSERT_TRUE(reports(other, {"inspect", kind}, held_by(holder, kind, kind) + "\n"));
    ASSERT_TRUE(reports(other, {"list", kind}, held_by(holder, kind, kind) + "\n"));

    EXPECT_EQ(other.ask({"free", kind, holder.token()}), "");
    ASSERT_TRUE(reports(other, {"inspect", kind}, kind + " free\n"));
    // A mutex reports nothing, and a lease on several names still has its other one.
    if (kind != "mutex" && kind != "several") {
      EXPECT_EQ(holder.release(), "lost");
    }
  }
}

TEST_P(Fleet, WaitersAreSeenInOrder) {
  allow_inspection();
  const Caller holder = other.try_for("plain", "order");
  ASSERT_TRUE(holder.granted());
  const std::string held = held_by(holder, "order", "plain");
  const Caller writer = one.wait_for("waiting", "order");
  ASSERT_TRUE(reports(other, {"inspect", "order"}, held + " writer-waits\n"));
  const Caller reader = other.wait_for("shared", "order");
  ASSERT_TRUE(reports(other, {"inspect", "order"}, held + " writer-waits reader-waits\n"));

  EXPECT_EQ(other.ask({"free", "order", holder.token()}), "");
  EXPECT_TRUE(writer.granted());
}

TEST_P(Fleet, TheLeaderIsKnown) {
  Caller leader = one.wait_for("election", "matching");
  ASSERT_TRUE(leader.granted());
  EXPECT_EQ(other.ask({"leader", "matching"}), leader.token() + " " + leader.pid() + "\n");
  EXPECT_EQ(leader.release(), "");
  EXPECT_EQ(other.ask({"leader", "matching"}), "nobody\n");
}

}  // namespace
}  // namespace redlock::compat
