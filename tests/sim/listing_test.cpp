// Listings from nodes whose SCAN never ends, which no real server can be made to do.

#include <gtest/gtest.h>

#include "admin/calls.hpp"
#include "sim/world.hpp"

namespace redlock::sim {
namespace {

class EndlessScan : public ::testing::Test {
 protected:
  void store(int count, std::size_t name_size) {
    for (core::Node node = 0; node < world.size(); ++node) {
      for (int number = 0; number < count; ++number) {
        world.server(node).data().set(std::to_string(number) + std::string(name_size, 'x'), "token", 3'600'000);
      }
    }
  }

  Result<std::vector<LockReport>> list(Duration within) {
    Client& client = world.add_client();
    const auto listing = admin::list_locks(client.dispatcher(), "");
    const Call& call = client.query(listing, 2);
    if (!world.run_until([&] { return call.ended.has_value(); }, within)) {
      throw std::runtime_error("the listing does not end in time");
    }
    return listing->take_result();
  }

  Tally tally;
  World world{{.config = {.nodes = {"n0", "n1", "n2"}}}, 1, tally, false};
};

TEST_F(EndlessScan, OnOneNodeCostsLittleMoreThanNodeTimeout) {
  store(3, 1);
  world.server(1).scan_never_ends = true;
  const std::vector<LockReport> reports = list(540ms).value();
  ASSERT_EQ(reports.size(), 3U);
  EXPECT_EQ(reports[0].state, LockState::held);
  EXPECT_EQ(reports[0].holders.at(0).nodes, 2U);
}

TEST_F(EndlessScan, OnOneNodeEndsAfterAThousandPagesHoweverLongNodeTimeoutIs) {
  world.setup.config.node_timeout = 1h;
  store(3, 1);
  world.server(1).scan_never_ends = true;
  EXPECT_EQ(list(2100ms).value().size(), 3U);
}

TEST_F(EndlessScan, OnOneNodeEndsWhenItHasSent64MiB) {
  store(1000, 4000);
  world.server(1).scan_never_ends = true;
  EXPECT_EQ(list(60ms).value().size(), 1000U);
}

TEST_F(EndlessScan, OnAQuorumIsAnError) {
  store(1000, 4000);
  world.server(0).scan_never_ends = world.server(1).scan_never_ends = true;
  EXPECT_EQ(list(60ms).error().code(), Errc::invalid_argument);
}

TEST(Answer, AnErrorWithNoTextDoesNotCount) {
  using core::Failure;
  for (const Failure::Kind kind : {Failure::Kind::unloaded, Failure::Kind::denied, Failure::Kind::other}) {
    const admin::Answer answer{.status = {.state = NodeState::voting}, .reply = Failure{kind}};
    EXPECT_NE(answer.problem(), "");
  }
}

}  // namespace
}  // namespace redlock::sim
