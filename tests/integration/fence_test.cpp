// Fences: that they rise, and what they cost.

#include <iostream>

#include "integration/scene.hpp"

namespace redlock::support {
namespace {

std::int64_t next_fence(const Client& client, const std::string& name) {
  const auto lease = client.acquire(name, {.wait = 30s, .fenced = true});
  EXPECT_TRUE(succeeded(lease));
  return lease.value().fence().value();
}

TEST(Fence, IsGivenOnlyOnRequestAndFitsADouble) {
  const Nodes nodes(1);
  const Client client = nodes.open();
  EXPECT_FALSE(client.acquire("order").value().fence());

  const std::int64_t fence = next_fence(client, "order");
  EXPECT_GT(fence, 0);
  EXPECT_LT(fence, std::int64_t{1} << 53);
}

TEST(Fence, TakesOneRoundTrip) {
  Nodes nodes;
  const Client client = nodes.open();
  std::deque<Monitor> monitors(nodes.begin(), nodes.end());

  const Lease lease = hold_everywhere(client, nodes, "order", {.fenced = true});

  for (Monitor& monitor : monitors) {
    const std::vector<std::string> commands = monitor.commands();
    ASSERT_EQ(commands.size(), 5) << "the four commands of a plain lock, and the script for the fence";
    EXPECT_TRUE(contains(commands.back(), std::to_string(*lease.fence())));
  }
}

TEST(Fence, RisesFromClientToClient) {
  const Nodes nodes;
  const std::vector<Client> clients{nodes.open(), nodes.open(), nodes.open()};
  std::int64_t last = 0;
  for (std::size_t turn = 0; turn < 90; ++turn) {
    const std::int64_t fence = next_fence(clients[turn % 3], "order");
    ASSERT_GT(fence, last);
    last = fence;
  }
}

TEST(Fence, RisesAlthoughEveryClockStepsBack) {
  const WallClock clock;
  clock.set_ahead(1h);
  const Nodes nodes(3, {.environment = clock.environment()});
  const std::int64_t before = next_fence(nodes.open(), "order");

  clock.set_ahead(0h);
  ASSERT_TRUE(ends_up_on(nodes, "order", 0));
  const Client client = nodes.open();

  const auto lease = client.acquire("order", {.fenced = true});
  ASSERT_TRUE(succeeded(lease));
  EXPECT_GT(*lease->fence(), before);
  EXPECT_LT(next_fence(client, "another order"), before) << "the clocks were not moved";
}

TEST(Fence, RisesAcrossARestartOfEveryNode) {
  Nodes nodes(3);
  const Options options{.nodes = nodes.addresses(), .node_timeout = 1h, .max_ttl = 1500ms};
  const std::int64_t before = next_fence(open_now(options), "order");
  for (RedisServer& node : nodes) {
    node.restart();
  }
  EXPECT_GT(next_fence(open_now(options), "order"), before);
}

TEST(Fence, RisesAmongProcessesWhileTheMajorityChangesAndNodesRestartEmpty) {
  Nodes nodes;
  Links links(nodes);
  const RedisServer ledger;
  const Options options{.nodes = links.addresses(), .node_timeout = 300ms, .max_ttl = 1s};
  std::deque<LockUser> users;
  for (int i = 0; i < 3; ++i) {
    users.emplace_back(std::vector<std::string>{"compete", ledger.socket_path()}, options);
  }
  const auto more_are_granted = [&] {
    const long long before = ledger.command({"LLEN", "fences"}).integer;
    return eventually([&] { return ledger.command({"LLEN", "fences"}).integer >= before + 20; });
  };

  ASSERT_TRUE(more_are_granted());
  for (std::size_t node = 0; node < 5; ++node) {
    links[node].cut();
    nodes[(node + 2) % 5].restart();
    ASSERT_TRUE(more_are_granted()) << "with node " << node << " cut off";
    links[node].heal();
  }
  ledger.command({"SET", "stop", "now"});
  for (LockUser& user : users) {
    EXPECT_EQ(user.last_words(), "");
  }

  std::int64_t last = 0;
  for (const RedisReply& fence : ledger.command({"LRANGE", "fences", "0", "-1"}).elements) {
    ASSERT_GT(std::stoll(fence.text), last);
    last = std::stoll(fence.text);
  }
  EXPECT_GT(last, 0);
}

// Each name that a node remembers costs it about 100 bytes.
void expect_level_memory(int names) {
  constexpr int enough_to_fill_the_floors = 40'000;
  Nodes nodes(1);
  const auto memory_after = [&](const std::string& prefix, int count) {
    EXPECT_EQ(lock_many(nodes.open(), prefix, count, {.fenced = true}), count);
    EXPECT_EQ(nodes[0].count_lock_keys(), 0);
    return info_number(nodes[0], "used_memory:");
  };
  const long long empty = info_number(nodes[0], "used_memory:");
  const std::int64_t first = next_fence(nodes.open(), "first");

  const long long filled = memory_after("early:", enough_to_fill_the_floors);
  const long long at_the_end = memory_after("later:", names - enough_to_fill_the_floors);

  std::cout << "used_memory: " << empty << " empty, " << filled << " after " << enough_to_fill_the_floors << " names, "
            << at_the_end << " after " << names << '\n';
  EXPECT_LT(at_the_end, filled + 1'500'000);

  // The node has long forgotten the first name. Its fence must rise even with no help from the clock.
  ASSERT_EQ(nodes[0].command({"SAVE"}).text, "OK");
  const WallClock clock;
  clock.set_ahead(-1h);
  const Nodes restored(1, {.arguments = {"--dir", nodes[0].dir().path()}, .environment = clock.environment()});
  EXPECT_GT(next_fence(restored.open(), "first"), first);
}

TEST(Fence, NodeMemoryDoesNotGrowWithTheNames) { expect_level_memory(100'000); }

TEST(Fence, DISABLED_SlowNodeMemoryDoesNotGrowWithAMillionNames) { expect_level_memory(1'000'000); }

}  // namespace
}  // namespace redlock::support
