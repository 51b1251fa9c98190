// Calls that have to wait for connections: those of a new client, and those of a process whose connections were dropped
// while it was frozen.

#include <algorithm>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>

#include "api/access.hpp"
#include "integration/scene.hpp"
#include "redlock/inspect.hpp"

namespace redlock::support {
namespace {

// A name's look-up takes longer than `node_timeout`. The nodes have a password and a database number.
class NewClient : public ::testing::Test {
 protected:
  Client open() {
    std::vector<std::string> addresses;
    for (const RedisServer& node : nodes) {
      addresses.push_back("redis://:sesame@node.test:" + std::to_string(node.port()) + "/2");
    }
    const auto slowly = [](const std::string&, std::uint16_t port) -> net::Outcome<std::vector<net::Endpoint>> {
      std::this_thread::sleep_for(short_timeout + 100ms);
      return std::vector{*net::numeric_endpoint("127.0.0.1", port)};
    };
    return detail::Access::open(options_for(addresses, short_timeout), slowly).value();
  }

  Nodes nodes{3, {.password = "sesame"}};
};

TEST_F(NewClient, GivesEachKindOfCallItsTimeOnceItHasConnected) {
  const auto at_first = [this](auto call) { return std::async(std::launch::async, call, open()); };
  auto plain = at_first([](const Client& client) { return client.acquire("plain"); });
  auto fenced = at_first([](const Client& client) { return client.acquire("fenced", {.wait = 1ms, .fenced = true}); });
  auto permit = at_first([](const Client& client) { return client.acquire_permit("pool", 2, {.outage_wait = 0ms}); });
  auto report = at_first([](const Client& client) { return inspect(client, "other"); });
  auto listing = at_first([](const Client& client) { return list_locks(client, ""); });
  auto diagnosis = at_first([](const Client& client) { return diagnose(client); });

  EXPECT_TRUE(succeeded(plain.get()));
  EXPECT_TRUE(succeeded(fenced.get()));
  EXPECT_TRUE(succeeded(permit.get()));
  EXPECT_EQ(report.get().value().state, LockState::free);
  EXPECT_TRUE(succeeded(listing.get()));
  EXPECT_EQ(diagnosis.get().value().usable, 3);
}

// The handshake takes two round trips of 400 ms, since the nodes lack the scripts, and the lock takes a third.
TEST(DistantNodes, GrantANewClientsOnlyTry) {
  Nodes nodes(3, {.password = "sesame"});
  Links links(nodes);
  std::vector<std::string> addresses;
  for (Proxy& link : links) {
    link.delay(200ms);
    addresses.push_back("redis://:sesame@" + link.address() + "/1");
  }
  EXPECT_TRUE(succeeded(open_now(options_for(addresses, short_timeout)).acquire("order")));
}

TEST(WaitReady, SucceedsWithAQuorumAndReportsTheNodeWithTheWrongPassword) {
  Nodes nodes(5, {.password = "sesame"});
  Options options = options_for({});
  for (const RedisServer& node : nodes) {
    options.nodes.push_back((options.nodes.empty() ? "redis://:wrong@" : "redis://:sesame@") + node.address());
  }
  std::mutex mutex;
  std::string errors;
  std::string changed;
  options.on_log = [&](LogLevel level, std::string_view line) {
    const std::scoped_lock lock(mutex);
    errors += level == LogLevel::error ? line : "";
  };
  options.on_event = [&](const Event& event) {
    const std::scoped_lock lock(mutex);
    changed += event.kind == Event::Kind::node_changed ? event.name + " " : "";
  };
  const Client client = open_now(options);

  ASSERT_TRUE(succeeded(client.wait_ready(forever)));

  const NodeStatus status = client.stats().nodes[0];
  EXPECT_EQ(status.state, NodeState::misconfigured);
  EXPECT_TRUE(contains(status.reason, "password"));
  EXPECT_TRUE(eventually([&] {
    const std::scoped_lock lock(mutex);
    return contains(errors, status.node + " is misconfigured: " + status.reason) &&
           contains(changed, status.node + " ");
  }));
  EXPECT_TRUE(succeeded(client.acquire("order")));
}

// `node_timeout` is an hour, so no call ends by waiting it out, and no connection is given up for its silence alone.
class DroppedConnections : public ::testing::Test {
 protected:
  void drop() { std::ranges::for_each(links, &Proxy::abandon_connections); }

  Nodes nodes{3};
  Links links{nodes};
  Options options = options_for(links.addresses());
};

TEST_F(DroppedConnections, DoNotFailTheFirstTryOfAProcessThatThaws) {
  LockUser user({"try-on-signal"}, options);
  ASSERT_TRUE(user.says("ready"));
  user.process.freeze();
  drop();
  user.process.signal(SIGUSR1);
  user.process.thaw();

  EXPECT_EQ(user.last_words(), "ready\nok\n");
  EXPECT_TRUE(end_up_empty(nodes));
}

// To this process it is as if its machine had been paused, and its clock had stood still.
TEST_F(DroppedConnections, FailNoKindOfCall) {
  const Client client = open_ready(options);
  const long long loads = calls_of(nodes[0], "script|load") + calls_of(nodes[0], "script");
  Lease lease = hold_everywhere(client, nodes, "order");
  drop();
  ASSERT_TRUE(succeeded(lease.extend(30s)));
  drop();
  EXPECT_EQ(inspect(client, "order").value().state, LockState::held);
  drop();
  const Result<std::string> handle = lease.detach();
  ASSERT_TRUE(succeeded(handle));
  drop();
  Result<Lease> adopted = client.adopt(*handle);
  ASSERT_TRUE(succeeded(adopted));
  drop();
  EXPECT_TRUE(succeeded(adopted->release()));

  EXPECT_TRUE(end_up_empty(nodes));
  EXPECT_EQ(calls_of(nodes[0], "script|load") + calls_of(nodes[0], "script"), loads);
}

TEST_F(DroppedConnections, AreReplacedForNoticesToo) {
  const Client client = open_ready(options);
  const auto listeners = [](const RedisServer& node) { return info_number(node, "cmdstat_subscribe:calls="); };
  ASSERT_TRUE(eventually([&] { return std::ranges::all_of(nodes, listeners); }));
  drop();

  EXPECT_TRUE(succeeded(client.acquire("order")));
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(nodes, [&](auto& node) { return listeners(node) > 1; }); }));
}

// Some NATs answer with a reset instead, once the process sends.
TEST_F(DroppedConnections, ThatAreResetUnderATryDoNotFailIt) {
  const Client client = open_ready(options);
  std::ranges::for_each(links, &Proxy::cut);
  auto call = start_acquire(client, "order");
  ASSERT_EQ(client.stats().waiting, 1);
  std::ranges::for_each(links, &Proxy::reset_connections);
  std::ranges::for_each(links, &Proxy::heal);

  EXPECT_TRUE(succeeded(call.get()));
}

// Each stall outlasts the silence after which connections are suspected, and begins with commands under way.
TEST(StalledProcess, KeepsItsConnections) {
  Nodes nodes(3);
  const RedisServer ledger;
  LockUser user({"compete", ledger.socket_path()}, nodes.options());
  const auto grants = [&] { return ledger.command({"LLEN", "fences"}).integer; };
  for (int stalls = 0; stalls < 3; ++stalls) {
    const long long before = grants();
    ASSERT_TRUE(eventually([&] { return grants() > before + 10; }));
    user.process.freeze();
    std::this_thread::sleep_for(300ms);
    user.process.thaw();
  }
  const long long before = grants();
  ASSERT_TRUE(eventually([&] { return grants() > before + 10; }));

  // A replaced connection would have subscribed again. A live one does so only after two hours of silence.
  for (const RedisServer& node : nodes) {
    EXPECT_LE(calls_of(node, "subscribe"), 1);
  }
}

// Such a node takes new connections, and answers a PING on them.
TEST(PausedWrites, AreNotTakenForDroppedConnections) {
  Nodes nodes(1);
  const Client client = nodes.open();
  ASSERT_TRUE(succeeded(client.acquire("first")));
  nodes[0].command({"CLIENT", "PAUSE", "3600000", "WRITE"});
  auto call = start_acquire(client, "order");
  // The lock and the probe are both held back.
  ASSERT_TRUE(eventually([&] { return info_number(nodes[0], "blocked_clients:") == 2; }));
  nodes[0].command({"CLIENT", "UNPAUSE"});

  EXPECT_TRUE(succeeded(call.get()));
  EXPECT_EQ(calls_of(nodes[0], "subscribe"), 1);
}

}  // namespace
}  // namespace redlock::support
