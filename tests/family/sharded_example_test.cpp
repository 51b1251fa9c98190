#include "../../examples/sharded/groups.hpp"
#include "family.hpp"

namespace redlock::support {
namespace {

// Other languages and later builds must agree on these for ever. They were worked out by a program in Python.
TEST(ShardedExample, TheHashNeverChanges) {
  EXPECT_EQ(sharded::stable_hash("first\n\xc3\xa9"), 0xdc117ad933fe90f8);
  EXPECT_EQ(sharded::tag_of("order:{gold}:17"), "gold");
  EXPECT_EQ(sharded::tag_of("order:}{17"), "order:}{17");
}

TEST(ShardedExample, ANewGroupTakesItsShareAndNoOtherNameMoves) {
  const Nodes nodes(1);
  const Client client = nodes.open();
  sharded::Groups before;
  for (const char* label : {"a", "b", "c"}) {
    before.add(label, client);
  }
  sharded::Groups after = before;
  after.add("d", client);
  int moved = 0;
  for (int order = 0; order < 4000; ++order) {
    const std::string name = "order:" + std::to_string(order);
    if (after.label_for(name) != before.label_for(name)) {
      ASSERT_EQ(after.label_for(name), "d");
      ++moved;
    }
  }
  EXPECT_NEAR(moved, 1000, 100);
  EXPECT_TRUE(failed_with(after.acquire_all({"book:{gold}", "book:{oil}"}), Errc::invalid_argument, "same {tag}"));
}

TEST(ShardedExample, LocksEachMarketOnItsOwnGroupAlone) {
  const Nodes first(1);
  const Nodes second(1);
  const auto run_with = [&](const std::string& group) { return run({EXAMPLE_SHARDED, group}, environment_for(first)); };
  const auto elsewhere = first.open().acquire("book:{gold}");
  const Finished finished = run_with("second=" + second.address_list());
  EXPECT_EQ(finished.status, 0) << finished.output;
  EXPECT_NE(finished.output.find("{gold} is locked on second\n{silver} is locked on first"), std::string::npos);

  const auto held = second.open().acquire("book:{gold}", {.wait = std::chrono::seconds(10)});
  ASSERT_TRUE(succeeded(held));
  EXPECT_EQ(run_with("second=" + second.address_list()).status, 1);
  EXPECT_NE(run_with("first=" + second.address_list()).output.find("a label of its own"), std::string::npos);
}

}  // namespace
}  // namespace redlock::support
