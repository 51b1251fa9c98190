// Nodes that die, freeze, come back or lose their scripts.

#include <malloc.h>

#include "integration/scene.hpp"

namespace redlock::support {
namespace {

// With the hour of `node_timeout` that these clients have, a single wait for a frozen node would end the test.
void expect_full_service(const Client& client) {
  for (int i = 0; i < 100; ++i) {
    auto lease = client.acquire("order");
    ASSERT_TRUE(succeeded(lease));
    ASSERT_TRUE(failed_with(client.acquire("order"), Errc::busy));
    ASSERT_TRUE(succeeded(lease->release()));
  }
}

class MinorityOutage : public ::testing::TestWithParam<std::size_t> {};

TEST_P(MinorityOutage, CostsNoAcquireAndNoLease) {
  Nodes nodes;
  const Client client = nodes.open();
  Lease lease = hold_everywhere(client, nodes, "kept", {.ttl = 1500ms});
  for (std::size_t node = 0; node < 2; ++node) {
    if (node < GetParam()) {
      nodes[node].freeze();
    } else {
      nodes[node].kill();
    }
  }

  expect_full_service(client);

  const std::uint64_t renewals = client.stats().renewals;
  EXPECT_TRUE(eventually([&] { return client.stats().renewals >= renewals + 3; }));
  EXPECT_TRUE(succeeded(lease.release()));
  expect_full_service(open_now(nodes.options()));
}

INSTANTIATE_TEST_SUITE_P(FrozenOfTwo, MinorityOutage, ::testing::Values(0, 1, 2));

TEST(Outage, DeadMajorityIsUnavailableAtOnce) {
  Nodes nodes;
  const Client client = nodes.open();
  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].kill();
  }

  const auto refused = client.acquire("order");

  ASSERT_TRUE(failed_with(refused, Errc::unavailable, nodes[2].address()));
  EXPECT_EQ(refused.error().nodes().size(), 5);
  EXPECT_TRUE(becomes(client, 0, NodeState::down));
  EXPECT_TRUE(eventually([&] { return nodes[4].count_lock_keys() == 0; }, 15s));
}

TEST(Outage, WaitOnADeadMajorityEndsInUnavailableWithEachNodesAnswer) {
  Nodes nodes;
  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].kill();
  }
  const Client client = open_now(nodes.options());
  ASSERT_TRUE(becomes(client, 3, NodeState::voting));
  ASSERT_TRUE(becomes(client, 4, NodeState::voting));

  const auto start = Clock::now();
  const auto refused = client.acquire("order", {.wait = 1s});

  EXPECT_GE(Clock::now() - start, 1s);
  ASSERT_TRUE(failed_with(refused, Errc::unavailable));
  EXPECT_EQ(count_answers(refused.error(), "refused"), 3);
  EXPECT_EQ(count_answers(refused.error(), "ready"), 2);
}

TEST(Outage, FrozenMajorityIsUnavailableAtTheTimeoutAndCleanedUpOnWaking) {
  Nodes nodes;
  const Client client = open_ready(options_for(nodes.addresses(), short_timeout));
  for (std::size_t node = 0; node < 3; ++node) {
    ASSERT_TRUE(becomes(client, node, NodeState::voting));
    nodes[node].freeze();
  }

  const auto start = Clock::now();
  const auto refused = client.acquire("order");

  EXPECT_GE(Clock::now() - start, short_timeout);
  ASSERT_TRUE(failed_with(refused, Errc::unavailable));
  EXPECT_GE(count_answers(refused.error(), "no answer"), 3);
  EXPECT_TRUE(becomes(client, 0, NodeState::behind));

  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].thaw();
    EXPECT_TRUE(eventually([&] { return calls_of(nodes[node], "set") > 0; }));
  }
  EXPECT_TRUE(end_up_empty(nodes));
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));
}

TEST(Outage, FirstAcquireNeedsNoWaitReady) {
  const Nodes nodes;
  EXPECT_TRUE(succeeded(open_now(nodes.options()).acquire("order")));
}

TEST(Outage, ClientMayOpenBeforeItsNodesStart) {
  Nodes nodes;
  for (RedisServer& node : nodes) {
    node.kill();
  }
  const Client client = open_now(nodes.options());
  EXPECT_TRUE(failed_with(client.wait_ready(100ms), Errc::unavailable));

  for (RedisServer& node : nodes) {
    node.start();
  }
  EXPECT_TRUE(succeeded(client.wait_ready(30s)));
  EXPECT_TRUE(succeeded(client.acquire("order")));
}

TEST(Outage, WaitOutlastsAnOutage) {
  Nodes nodes(1);
  const Client client = nodes.open();
  nodes[0].kill();
  auto call = start_acquire(client, "order", {.wait = 30s});
  ASSERT_TRUE(becomes(client, 0, NodeState::down));

  nodes[0].start();
  EXPECT_TRUE(succeeded(call.get()));
}

TEST(Outage, HalfOpenConnectionIsReplaced) {
  Nodes nodes(1);
  Links links(nodes);
  const Client client = open_ready(options_for({links[0].address() + "/1"}, short_timeout));
  const long long handshakes = calls_of(nodes[0], "select");

  links[0].abandon_connections();

  // An idle client finds out by itself.
  EXPECT_TRUE(eventually([&] { return calls_of(nodes[0], "select") > handshakes; }));
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));
}

TEST(Outage, ScriptFlushCostsNoCall) {
  Nodes nodes(3);
  const Client client = nodes.open();
  const auto flush = [&] {
    for (const RedisServer& node : nodes) {
      node.command({"SCRIPT", "FLUSH"});
    }
  };

  flush();
  Lease lease = hold_everywhere(client, nodes, "order", {.fenced = true});
  flush();
  EXPECT_TRUE(succeeded(lease.extend(60s)));
  flush();
  EXPECT_TRUE(succeeded(lease.release()));
  EXPECT_TRUE(ends_up_on(nodes, "order", 0));
}

TEST(Outage, ReleaseJustBeforeTheLastHandleDropsSurvivesAScriptFlush) {
  Nodes nodes(1);
  {
    const Lease lease = hold_everywhere(nodes.open(), nodes, "order");
    nodes[0].command({"SCRIPT", "FLUSH"});
  }
  EXPECT_EQ(nodes.count_key("order"), 0);
}

TEST(Outage, FrozenNodeUnderLoadCostsBoundedMemory) {
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  Nodes nodes(3);
  const Client client = open_ready(options_for(nodes.addresses(), short_timeout));
  ASSERT_TRUE(becomes(client, 0, NodeState::voting));
  nodes[0].freeze();
  ASSERT_TRUE(succeeded(client.acquire("first", {.wait = 30s})));
  ASSERT_TRUE(becomes(client, 0, NodeState::behind));
  const std::size_t before = heap_bytes();

  // Queued for the frozen node, these would take 40 MB.
  EXPECT_GT(lock_many(client, std::string(4000, 'n'), 5000), 2500);
  ASSERT_TRUE(eventually([&] { return client.stats().held == 0; }));

  EXPECT_LT(heap_bytes(), before + (std::size_t{8} << 20));
  nodes[0].thaw();
  ASSERT_TRUE(becomes(client, 0, NodeState::voting));
  EXPECT_LT(info_number(nodes[0], "total_net_input_bytes:"), 200'000);
}

}  // namespace
}  // namespace redlock::support
