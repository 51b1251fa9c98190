#include "family.hpp"

namespace redlock::support {
namespace {

class Examples : public Family {
 protected:
  void expect_run(const std::string& program, int status, const std::string& words) {
    const Finished finished = run({program}, environment_for(nodes));
    EXPECT_EQ(finished.status, status) << finished.output;
    EXPECT_NE(finished.output.find(words), std::string::npos) << finished.output;
  }
};

TEST_F(Examples, QuickStartTellsBusyFromBroken) {
  expect_run(EXAMPLE_QUICK_START, 0, "confirm with fence 1");
  EXPECT_TRUE(nothing_left());
  const auto held = client.acquire("order:12345");
  expect_run(EXAMPLE_QUICK_START, 75, "someone else");
  std::ranges::for_each(nodes, &RedisServer::kill);
  expect_run(EXAMPLE_QUICK_START, 1, nodes[0].address());
}

TEST_F(Examples, TheJobRunsOnOneMachineAtATime) {
  expect_run(EXAMPLE_NIGHTLY_JOB, 0, "reconciled batch 3");
  const auto held = client.acquire("job:reconcile");
  expect_run(EXAMPLE_NIGHTLY_JOB, 0, "another machine");
}

TEST_F(Examples, TransfersInBothDirectionsAddUp) { expect_run(EXAMPLE_TRANSFER, 0, "checking 860, savings 1140"); }

}  // namespace
}  // namespace redlock::support
