// Servers that are no fit nodes, or cannot lock just now. Each is named for what it is, with the remedy.

#include <unistd.h>

#include <optional>

#include "integration/fake_node.hpp"
#include "integration/scene.hpp"
#include "redlock/inspect.hpp"
#include "support/bulk.hpp"

namespace redlock::support {
namespace {

// The handshake, a lock call and the diagnosis must all say the same.
void expect_misconfigured(const std::string& address, std::string_view cause, std::string_view remedy) {
  for (const bool guard : {true, false}) {
    SCOPED_TRACE(guard ? "with the guard" : "without the guard");
    const Client client = open_now({.nodes = {address}, .node_timeout = 1h, .restart_guard = guard});
    const Result<Lease> refused = client.acquire("order");
    ASSERT_TRUE(failed_with(refused, Errc::misconfigured, cause));
    const std::string reason = refused.error().nodes().at(0).answer;
    EXPECT_TRUE(contains(reason, remedy));
    EXPECT_FALSE(contains(reason, "ACL"));
    EXPECT_FALSE(contains(reason, "ARGV")) << "it quotes a script";
    EXPECT_EQ(client.stats().nodes.at(0).reason, reason);
    const Finding finding = diagnose(client).value().nodes.at(0).findings.at(0);
    EXPECT_EQ(finding.severity, Finding::Severity::misconfigured);
    EXPECT_EQ(finding.message, reason);
  }
}

TEST(WrongServer, SentinelIsRefusedWithTheReason) {
  const RedisServer sentinel({.arguments = {"--sentinel"}});
  expect_misconfigured(sentinel.address(), "it is a Sentinel, whose failover", "run three or five independent masters");
}

TEST(WrongServer, ClusterNodeIsRefusedWithTheReason) {
  // Its cluster bus needs a port too, and before Redis 7 that is always 10,000 above its own. So it keeps the low
  // port that a try finds free, and is reached through its Unix socket.
  std::optional<RedisServer> server;
  int port = 12'000 + (getpid() % 5000);
  for (int tries = 1; !server; ++tries) {
    try {
      server.emplace(ServerSetup{.arguments = {"--cluster-enabled", "yes", "--port", std::to_string(++port)}});
    } catch (const std::runtime_error& error) {
      ASSERT_LT(tries, 10) << error.what();
    }
  }
  constexpr std::string_view cause = "cluster mode, which keeps a key on one master";
  expect_misconfigured("unix://" + server->socket_path(), cause, "cluster-enabled no");

  // Valkey 9 has databases in cluster mode too, so its refusal of SELECT is only about the number.
  const std::string with_database = "127.0.0.1:" + std::to_string(port) + "/1";
  if (server->command({"CONFIG", "GET", "cluster-databases"}).elements.empty()) {
    expect_misconfigured(with_database, cause, "cluster-enabled no");
  } else {
    expect_misconfigured(with_database, "it has no such database", "correct the number");
  }
}

TEST(WrongServer, OldRedisIsToldToUpgrade) {
  const FakeNode old(bulk("redis_version:6.0.16\r\nrun_id:abc\r\nuptime_in_seconds:900\r\nrole:master\r\n"));
  expect_misconfigured(old.address(), "it is Redis 6.0.16", "upgrade it to Redis 6.2");
}

TEST(WrongServer, ProxyWithNoRunIdIsNamed) {
  const FakeNode proxy(bulk("# Proxy\r\nredis_version:7.0.0\r\nuptime_in_seconds:900\r\n"));
  expect_misconfigured(proxy.address(), "so it is a proxy", "the master's own address");
}

TEST(WrongServer, MissingCommandIsNamed) {
  for (const std::string command : {"SCRIPT", "EVALSHA", "TIME"}) {
    const RedisServer server({.arguments = {"--rename-command", command, ""}});
    expect_misconfigured(server.address(), "it does not know " + command, "a master that has every command");
  }
  const RedisServer server({.arguments = {"--rename-command", "INFO", ""}});
  EXPECT_TRUE(
      failed_with(open_now({.nodes = {server.address()}}).wait_ready(30s), Errc::misconfigured, "does not know INFO"));
}

TEST(Login, ErrorThatIsNotAboutThePasswordIsTriedAgain) {
  for (const char* error : {"-ERR upstream hunter2 is busy\r\n", "-ERR max number of clients reached\r\n"}) {
    const FakeNode proxy(error);
    const Client client = open_now(options_for({"redis://:hunter2@" + proxy.address()}));

    const Result<Lease> refused = client.acquire("order");

    ASSERT_TRUE(failed_with(refused, Errc::unavailable));
    EXPECT_FALSE(contains(refused.error().message(), "hunter2"));
    EXPECT_TRUE(eventually([&] { return proxy.hang_ups() >= 3; }));
    EXPECT_EQ(client.stats().nodes[0].state, NodeState::down);
  }
}

TEST(PassingTrouble, NodeWithTooManyClientsIsDownUntilItHasRoom) {
  Nodes nodes(1, {.arguments = {"--maxclients", "2"}});
  RedisClient holder = nodes[0].connect();
  holder.command({"CONFIG", "SET", "maxclients", "1"});
  const Client client = open_now(nodes.options());
  EXPECT_TRUE(becomes(client, 0, NodeState::down, "raise its maxclients"));

  holder.command({"CONFIG", "SET", "maxclients", "10"});
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));
}

TEST(PassingTrouble, NodeThatIsLoadingIsDown) {
  // A server answers after every thousand commands of its log, and this log takes it at least a minute.
  Nodes nodes(1, {.arguments = {"--appendonly", "yes", "--appendfsync", "always", "--key-load-delay", "200"}});
  ASSERT_FALSE(nodes[0].command({"EVAL", "for i = 1, 300000 do redis.call('INCR', 'n') end", "0"}).is_error());
  nodes[0].kill();
  nodes[0].launch();
  const Client client = open_now(nodes.options());

  EXPECT_TRUE(becomes(client, 0, NodeState::down, "it is loading its data"));
  EXPECT_EQ(diagnose(client).value().nodes.at(0).findings.at(0).severity, Finding::Severity::warning);
}

TEST(PassingTrouble, LockCallsAndTheDiagnosisGiveTheSameRemedy) {
  for (const auto& [setting, remedy] :
       {std::pair{"maxmemory", "raise its maxmemory"}, {"min-replicas-to-write", "set min-replicas-to-write to 0"}}) {
    Nodes nodes(1);
    const Client client = nodes.open();
    nodes[0].command({"CONFIG", "SET", setting, "1"});

    EXPECT_TRUE(failed_with(client.acquire("plain"), Errc::unavailable, remedy));
    const NodeDiagnosis node = diagnose(client).value().nodes.at(0);
    EXPECT_FALSE(node.usable);
    EXPECT_TRUE(contains(node.findings.back().message, remedy));

    nodes[0].command({"CONFIG", "SET", setting, "0"});
    EXPECT_TRUE(succeeded(client.acquire("plain")));
  }
}

class FullNodes : public ::testing::TestWithParam<std::string> {};

TEST_P(FullNodes, KeepTheirLeasesAndRefuseNewOnes) {
  Nodes nodes(3);
  const Options options{
      .nodes = nodes.addresses(), .node_timeout = 1h, .restart_guard = false, .expiry = *parse_expiry(GetParam())};
  const Client client = open_ready(options);
  // The reader is first, since a script's first write decides whether a full node lets it run.
  std::array leases{client.acquire_shared("read"), client.acquire("write"), client.acquire_all({"a", "b"}),
                    client.acquire_permit("pool", 2)};
  ASSERT_TRUE(ends_up_on(nodes, "b", 3));
  for (const RedisServer& node : nodes) {
    node.command({"CONFIG", "SET", "maxmemory", "1"});
    node.command({"SCRIPT", "FLUSH"});
  }

  for (const Client& each : {client, open_ready(options)}) {
    for (const Result<Lease>& refused : {each.acquire("new"), each.acquire("new", {.fenced = true}),
                                         each.acquire_shared("new"), each.acquire_permit("new", 2)}) {
      EXPECT_TRUE(failed_with(refused, Errc::unavailable, "it is full (OOM)"));
    }
  }
  for (Result<Lease>& lease : leases) {
    EXPECT_TRUE(succeeded(lease.value().extend(60s))) << lease->name();
    EXPECT_TRUE(succeeded(lease->release())) << lease->name();
  }
  EXPECT_TRUE(end_up_empty(nodes));
}

INSTANTIATE_TEST_SUITE_P(Each, FullNodes, ::testing::Values("classic", "confirmed", "watched"));

class DataKey : public ::testing::TestWithParam<std::string> {};

TEST_P(DataKey, IsBusyAndSaidToBeData) {
  Nodes nodes(3);
  Options options = nodes.options();
  options.expiry = *parse_expiry(GetParam());
  const Client client = open_ready(options);
  for (const RedisServer& node : nodes) {
    node.command({"SET", "text", "secret"});
    node.command({"HSET", "table", "field", "secret"});
    node.command({"SET", "theirs", "token", "EX", "900"});
  }

  for (const char* name : {"text", "table"}) {
    for (const Result<Lease>& refused :
         {client.acquire(name), client.acquire(name, {.fenced = true}), client.acquire(name, {.wait = 10ms}),
          client.acquire_shared(name), client.acquire_all({"free", name})}) {
      ASSERT_TRUE(failed_with(refused, Errc::busy, "never expires, so it is probably data"));
      EXPECT_FALSE(contains(refused.error().message(), "Try again"));
      EXPECT_FALSE(refused.error().retry_after());
    }
  }
  EXPECT_TRUE(failed_with(client.acquire("theirs"), Errc::busy, "Try again later"));
  EXPECT_TRUE(eventually([&] { return nodes[0].count_lock_keys() == 3; }));
  EXPECT_EQ(nodes[0].command({"GET", "text"}).text, "secret");
}

INSTANTIATE_TEST_SUITE_P(Each, DataKey, ::testing::Values("classic", "confirmed"));

}  // namespace
}  // namespace redlock::support
