// Fence floors that are far ahead of the clocks: on one node, and on all.

#include "site.hpp"

namespace redlock::support {
namespace {

constexpr std::int64_t floor_with_room = std::int64_t{1} << 52;
constexpr std::int64_t floor_without_room = 9'007'199'254'740'990;

class BadFloor : public Site, public ::testing::WithParamInterface<std::int64_t> {
 protected:
  BadFloor() {
    guard_old_nodes();
    nodes[0].command({"ZADD", "__redlock__:floors", std::to_string(GetParam()), "victim"});
  }

  void expect_no_spread() const {
    for (const std::size_t node : {3, 4}) {
      const Words high{"ZCOUNT", "__redlock__:floors", std::to_string(floor_with_room), "+inf"};
      EXPECT_EQ(nodes[node].command(high).integer, 0);
    }
  }

  /// Health checks, sweeps and polls each come about once a second, so a slow run is allowed more.
  void expect_no_spinning() const {
    const auto seconds = (std::chrono::steady_clock::now() - start_) / 1s;
    EXPECT_LT(nodes[4].figure("cmdstat_evalsha:calls="), 40 + (5 * seconds));
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

TEST_P(BadFloor, IsNotAdoptedWhileAQuorumExistsWithoutIt) {
  const Client client = open();
  for (int round = 0; round < 3; ++round) {
    nodes[1].command({"CLIENT", "PAUSE", "150", "WRITE"});
    nodes[2].command({"CLIENT", "PAUSE", "150", "WRITE"});
    auto lease = client.acquire("victim", {.wait = round == 2 ? 60s : 0s, .fenced = true});
    ASSERT_TRUE(succeeded(lease));
    EXPECT_LT(lease->fence().value(), floor_with_room);
    EXPECT_TRUE(succeeded(lease->release()));
  }
  expect_no_spread();
  expect_no_spinning();
}

TEST_P(BadFloor, IsAdoptedForWantOfAQuorumOnlyIfItLeavesRoom) {
  nodes[1].kill();
  nodes[2].kill();
  const bool has_room = GetParam() == floor_with_room;
  const auto lease = open().acquire("victim", {.wait = has_room ? 60s : 1s, .fenced = true});
  if (has_room) {
    ASSERT_TRUE(succeeded(lease));
    EXPECT_GT(lease->fence().value(), floor_with_room);
  } else {
    EXPECT_TRUE(failed_with(lease, Errc::unavailable, "fence floor"));
    expect_no_spread();
  }
  expect_no_spinning();
}

TEST_P(BadFloor, IsNamedByTheDoctor) {
  const Finished doctor = redlock({"doctor"});
  EXPECT_TRUE(exited(doctor, GetParam() == floor_with_room ? 0 : 78,
                     nodes[0].address() + ": its fence floor for \"victim\" is " + std::to_string(GetParam())));
  EXPECT_EQ(doctor.output.find("fence floor"), doctor.output.rfind("fence floor")) << doctor.output;
}

INSTANTIATE_TEST_SUITE_P(At, BadFloor, ::testing::Values(floor_with_room, floor_without_room));

class ClocksSetBack : public Site {
 protected:
  ClocksSetBack() : Site(3) {
    guard_old_nodes();
    options.max_ttl = 1s;
  }

  std::int64_t next_fence() const {
    return open().acquire("order", {.wait = 60s, .fenced = true}).value().fence().value();
  }
};

// The client that watches the nodes meanwhile takes no lock, as that of `doctor --wait-all` takes none.
TEST_F(ClocksSetBack, LeaveFencesRisingThroughARollingRestart) {
  set_nodes_ahead(1h);
  const std::int64_t before = next_fence();
  ASSERT_TRUE(all_have("__redlock__:floors"));
  set_nodes_ahead(0s);
  for (Machine& node : nodes) {
    node.restart();
    const Client watcher = *Client::open(options);
    Finished doctor;
    ASSERT_TRUE(eventually([&] { return exited(doctor = redlock({"doctor"}), 0, "3 of 3 nodes can vote"); }));
    EXPECT_FALSE(contains(doctor.output, "its fence floor")) << doctor.output;
    EXPECT_TRUE(contains(doctor.output, "restart them only one at a time")) << doctor.output;
  }
  EXPECT_GT(next_fence(), before);
}

}  // namespace
}  // namespace redlock::support
