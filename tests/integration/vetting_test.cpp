// Which nodes may vote: the restart guard, and nodes that are set up so that they cannot be trusted.

#include <filesystem>
#include <thread>

#include "integration/scene.hpp"
#include "support/temp_dir.hpp"

namespace redlock::support {
namespace {

Options guarded(const Nodes& nodes, std::chrono::milliseconds max_ttl) {
  // `wait_ready` waits up to `node_timeout` for the last guard to end.
  return {.nodes = nodes.addresses(), .node_timeout = 1h, .max_ttl = max_ttl};
}

// Health checks come twice in a `max_ttl`.
Options watchful(const Nodes& nodes) {
  Options options = nodes.options();
  options.max_ttl = 2s;
  return options;
}

void make_replica(const RedisServer& server, int master_port) {
  ASSERT_EQ(server.command({"REPLICAOF", "127.0.0.1", std::to_string(master_port)}).text, "OK");
}

TEST(RestartGuard, IsOnByDefaultAndSaysHowToGetPastIt) {
  Nodes nodes;
  const Client client = open_now({.nodes = nodes.addresses()});
  for (std::size_t node = 0; node < 5; ++node) {
    ASSERT_TRUE(becomes(client, node, NodeState::guarded));
  }

  const auto refused = client.acquire("order");

  ASSERT_TRUE(failed_with(refused, Errc::unavailable, "restart guard"));
  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(contains(refused.error().message(), node.address()));
  }
  EXPECT_TRUE(contains(refused.error().message(), ": guarded for another"));
  for (const char* way_out : {"Keep a client open", "wait_ready", "lower max_ttl"}) {
    EXPECT_TRUE(contains(refused.error().message(), way_out));
  }
  EXPECT_GT(refused.error().retry_after().value(), 30s);
  EXPECT_LE(refused.error().retry_after().value(), 61s);
  EXPECT_GT(client.stats().nodes[0].guard_left, 30s);
  EXPECT_TRUE(failed_with(client.wait_ready(10ms), Errc::unavailable, "restart guard"));
}

TEST(RestartGuard, WaitAndWaitReadyWaitItOut) {
  const auto start = Clock::now();
  const Nodes nodes(3);
  const Client waiter = open_now(guarded(nodes, 1500ms));
  auto granted_at = std::async(std::launch::async, [&] {
    EXPECT_TRUE(succeeded(waiter.acquire("order", {.wait = 30s})));
    return Clock::now();
  });

  const Client client = open_ready(guarded(nodes, 1500ms));

  EXPECT_GE(Clock::now() - start, 1500ms);
  EXPECT_TRUE(succeeded(client.acquire("another order")));
  EXPECT_GE(granted_at.get() - start, 1500ms);
}

TEST(RestartGuard, RetryAfterIsLongEnough) {
  Nodes nodes(1);
  nodes[0].stamp_long_ago();
  const Client client = open_ready(guarded(nodes, 4s));
  nodes[0].restart();
  ASSERT_TRUE(becomes(client, 0, NodeState::guarded));
  // The guard's end is known only once the client has seen the new stamp. Its next check then stores a watched time.
  ASSERT_TRUE(eventually([&] {
    const std::string stamp = nodes[0].command({"GET", "__redlock__:stamp"}).text;
    return !stamp.empty() && !stamp.ends_with(" 0");
  }));
  const auto refused = client.acquire("order");
  ASSERT_TRUE(failed_with(refused, Errc::unavailable));

  std::this_thread::sleep_for(refused.error().retry_after().value());

  EXPECT_TRUE(succeeded(client.acquire("order")));
}

TEST(RestartGuard, NewClientOfWatchedNodesDoesNotWait) {
  Nodes nodes(1);
  nodes[0].stamp_long_ago();
  EXPECT_TRUE(succeeded(open_now(guarded(nodes, 1h)).acquire("order")));
}

// A holder has nodes 0 to 2 alone, and then node 2 forgets: nodes 2 to 4 are a vacant quorum.
class ForgetfulNode : public ::testing::Test {
 protected:
  Lease hold_on_three_then_restart_one(const Client& holder) {
    nodes[3].command({"SET", "order", "stray"});
    nodes[4].command({"SET", "order", "stray"});
    Lease lease = holder.acquire("order", {.wait = 30s, .auto_renew = false}).value();
    for (const std::size_t node : {3U, 4U}) {
      EXPECT_TRUE(eventually([&] { return calls_of(nodes[node], "evalsha") > 0; }));
      nodes[node].command({"DEL", "order"});
    }
    nodes[2].restart();
    return lease;
  }

  Nodes nodes;
};

TEST_F(ForgetfulNode, GuardRefusesASecondHolderOldClientOrNewProcess) {
  // The lease is not renewed, so it must outlast the start of a server and of a process on a loaded machine.
  const Options options = guarded(nodes, 8s);
  for (const RedisServer& node : nodes) {
    node.stamp_long_ago();
  }
  const Client rival = open_ready(options);
  const Lease lease = hold_on_three_then_restart_one(open_ready(options));

  ASSERT_TRUE(becomes(rival, 2, NodeState::guarded));
  const auto refused = rival.acquire("order");
  ASSERT_TRUE(failed_with(refused, Errc::busy));
  EXPECT_TRUE(contains(refused.error().nodes()[2].answer, "guarded"));
  EXPECT_EQ(LockUser({"try"}, options).last_words(), "busy\n");
  EXPECT_TRUE(lease.valid());

  EXPECT_TRUE(succeeded(rival.acquire("order", {.wait = 30s})));
  EXPECT_FALSE(lease.valid());
}

TEST_F(ForgetfulNode, WithoutTheGuardThereAreTwoHolders) {
  const Lease lease = hold_on_three_then_restart_one(nodes.open());

  EXPECT_TRUE(succeeded(nodes.open().acquire("order", {.wait = 10s})));
  EXPECT_TRUE(lease.valid());
}

TEST(RestartGuard, GuardedNodeGetsTheKeysButDoesNotCountInARenewal) {
  Nodes nodes(3);
  const Client client = open_ready(guarded(nodes, 3s));
  Lease lease = hold_everywhere(client, nodes, "order");
  nodes[0].restart();
  ASSERT_TRUE(becomes(client, 0, NodeState::guarded));
  ASSERT_TRUE(succeeded(lease.extend(3s)));
  ASSERT_TRUE(ends_up_on(nodes, "order", 3));

  nodes[1].kill();

  EXPECT_TRUE(failed_with(lease.extend(3s), Errc::unavailable));
}

TEST(RestartGuard, ReconnectingToTheSameServerStartsNoGuard) {
  Nodes nodes(1);
  const Client client = open_ready(guarded(nodes, 1500ms));
  nodes[0].command({"CLIENT", "KILL", "TYPE", "normal"});

  NodeState state{};
  EXPECT_TRUE(eventually([&] {
    const bool reconnected = contains(nodes[0].command({"CLIENT", "LIST"}).text, "cmd=evalsha");
    state = client.stats().nodes[0].state;
    return reconnected && (state == NodeState::voting || state == NodeState::guarded);
  }));
  EXPECT_EQ(state, NodeState::voting);
}

TEST(Vetting, OneServerUnderTwoNamesHasOneVote) {
  Nodes nodes(2);
  const Client client =
      open_now(options_for({nodes[0].address(), "unix://" + nodes[0].socket_path(), nodes[1].address()}));

  EXPECT_TRUE(succeeded(client.wait_ready(30s)));
  EXPECT_TRUE(becomes(client, 1, NodeState::misconfigured, "same server as " + nodes[0].address()));
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));
}

TEST(Vetting, TwoDatabasesOfOneServerAreNoQuorum) {
  Nodes nodes(1);
  Links alias(nodes);
  const Port dead;
  const Client client = open_now(options_for({nodes[0].address(), alias[0].address() + "/1", dead.address()}));

  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::unavailable));
  EXPECT_TRUE(becomes(client, 1, NodeState::misconfigured, "duplicate"));
}

// The address is a symbolic link, which moves as a container's name does.
class MovedAddress : public ::testing::Test {
 protected:
  std::string lead_to(const RedisServer& server) const {
    std::filesystem::remove(link);
    std::filesystem::create_symlink(server.socket_path(), link);
    return "unix://" + link;
  }

  Nodes nodes{3};
  TempDir folder;
  std::string link = folder.path() + "/moved.sock";
};

TEST_F(MovedAddress, ThatLedToAnotherNodeIsDialledAgain) {
  const Client client = open_now(options_for({lead_to(nodes[2]), nodes[1].address(), nodes[2].address()}));
  ASSERT_TRUE(becomes(client, 2, NodeState::misconfigured, "duplicate"));

  lead_to(nodes[0]);

  ASSERT_TRUE(becomes(client, 2, NodeState::voting));
  const Lease lease = client.acquire("order").value();
  EXPECT_TRUE(ends_up_on(nodes, "order", 3));
}

TEST_F(MovedAddress, ThatLedToAReplicaIsDialledAgain) {
  make_replica(nodes[1], nodes[0].port());
  const Client client = open_now(options_for({lead_to(nodes[1])}));
  ASSERT_TRUE(becomes(client, 0, NodeState::misconfigured, "replica"));

  lead_to(nodes[2]);

  EXPECT_TRUE(becomes(client, 0, NodeState::voting));
}

TEST(Vetting, ReplicaHasNoVoteAndItsMasterGetsAWarning) {
  Nodes nodes(3, {.arguments = {"--replica-read-only", "no", "--repl-diskless-sync-delay", "0"}});
  make_replica(nodes[1], nodes[0].port());
  const Client client = open_now(watchful(nodes));

  EXPECT_TRUE(succeeded(client.wait_ready(30s)));
  EXPECT_TRUE(becomes(client, 1, NodeState::misconfigured, "it is a replica"));
  EXPECT_TRUE(becomes(client, 0, NodeState::voting, "has replicas"));
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));

  nodes[2].kill();
  EXPECT_TRUE(failed_with(client.acquire("another order"), Errc::unavailable, "replica"));
}

TEST(Vetting, MasterThatIsDemotedWhileConnectedLosesItsVote) {
  Nodes nodes(1);
  const Port dead_master;
  const Client client = nodes.open();

  make_replica(nodes[0], dead_master.number());

  const auto refused = client.acquire("order");
  ASSERT_FALSE(refused);
  EXPECT_TRUE(contains(refused.error().message(), "replica"));
  EXPECT_TRUE(becomes(client, 0, NodeState::misconfigured, "replica"));
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::misconfigured, "replica"));
}

TEST(Vetting, PromotedReplicaIsGuarded) {
  Nodes nodes(1);
  const Port dead_master;
  const Client client = open_ready(guarded(nodes, 1500ms));
  make_replica(nodes[0], dead_master.number());
  ASSERT_TRUE(becomes(client, 0, NodeState::misconfigured, "replica"));

  nodes[0].command({"REPLICAOF", "NO", "ONE"});

  EXPECT_TRUE(becomes(client, 0, NodeState::guarded));
}

TEST(Vetting, EvictingNodeHasNoVoteUnlessAllowed) {
  const Nodes nodes(1, {.arguments = {"--maxmemory", "64mb", "--maxmemory-policy", "volatile-lru"}});
  Options options = nodes.options();
  EXPECT_TRUE(failed_with(open_now(options).acquire("order"), Errc::misconfigured, "volatile-lru"));

  options.allow_eviction = true;
  EXPECT_TRUE(succeeded(open_now(options).acquire("order")));
}

TEST(Vetting, HealthCheckFollowsAChangeOfPolicy) {
  Nodes nodes(1, {.arguments = {"--maxmemory", "64mb"}});
  const Client client = open_ready(watchful(nodes));

  nodes[0].command({"CONFIG", "SET", "maxmemory-policy", "allkeys-lru"});
  EXPECT_TRUE(becomes(client, 0, NodeState::misconfigured, "noeviction"));

  nodes[0].command({"CONFIG", "SET", "maxmemory", "0"});
  EXPECT_TRUE(becomes(client, 0, NodeState::voting));
}

TEST(Vetting, DeniedInfoCostsTheVoteOnlyUnderTheGuard) {
  Nodes nodes(1);
  nodes[0].command({"ACL", "SETUSER", "default", "-info"});

  EXPECT_TRUE(failed_with(open_now(guarded(nodes, 60s)).wait_ready(30s), Errc::misconfigured, "+info"));
  EXPECT_TRUE(succeeded(nodes.open().acquire("order")));
}

}  // namespace
}  // namespace redlock::support
