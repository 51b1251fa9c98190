// Reaching a node, and dealing with one that is not what it should be.

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <csignal>

#include "api/access.hpp"
#include "integration/fake_node.hpp"
#include "integration/scene.hpp"
#include "support/bulk.hpp"

namespace redlock::support {
namespace {

using Endpoints = net::Outcome<std::vector<net::Endpoint>>;

Endpoints loopback(int port) {
  return std::vector{*net::numeric_endpoint("127.0.0.1", static_cast<std::uint16_t>(port))};
}

Client open_with_resolver(const std::vector<std::string>& addresses, const net::Resolver& resolver) {
  return detail::Access::open(options_for(addresses), resolver).value();
}

// This process's TCP connections to the server.
std::vector<int> sockets_to(const RedisServer& server) {
  std::vector<int> sockets;
  for (int fd = 0; fd < 1024; ++fd) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &size) == 0 && peer.sin_family == AF_INET &&
        ntohs(peer.sin_port) == server.port()) {
      sockets.push_back(fd);
    }
  }
  return sockets;
}

// With TCP_NODELAY on loopback, a small write is one segment.
unsigned writes_to(const RedisServer& server) {
  unsigned segments = 0;
  for (const int fd : sockets_to(server)) {
    tcp_info info{};
    socklen_t size = sizeof info;
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    segments += info.tcpi_data_segs_out;
  }
  return segments;
}

TEST(Connection, CommandsOfOneTurnLeaveInOneWrite) {
  Nodes nodes(1);
  nodes[0].freeze();
  const Client client = open_now(nodes.options());
  std::deque<std::future<Result<Lease>>> calls;
  for (int i = 0; i < 100; ++i) {
    calls.push_back(start_acquire(client, std::to_string(i)));
  }
  ASSERT_EQ(client.stats().waiting, 100);

  // The end of the handshake lets them all go at once.
  nodes[0].thaw();
  for (const auto& call : calls) {
    call.wait();
  }

  const unsigned writes = writes_to(nodes[0]);
  EXPECT_EQ(calls_of(nodes[0], "set"), 202) << "each has its key and its record, and the batch is listed twice";
  EXPECT_GE(writes, 2);
  // Besides the SETs: the subscription, and the handshake and each health check, which ask for the time. The
  // scripts are too long for one segment.
  EXPECT_LE(writes, 2 + calls_of(nodes[0], "time") + (info_number(nodes[0], "total_net_input_bytes:") / 32'768));
}

// TCP's first window holds about 14 kB, and whatever is beyond it costs a round trip.
TEST(Connection, HandshakeWithANodeThatHasTheScriptsIsOneSmallWrite) {
  Nodes nodes(1, {.password = "sesame"});
  const Options options = options_for({"redis://:sesame@" + nodes[0].address() + "/1"});
  open_ready(options);
  nodes[0].command({"CONFIG", "RESETSTAT"});

  const Client client = open_ready(options);

  EXPECT_LT(info_number(nodes[0], "total_net_input_bytes:"), 2000);
  EXPECT_EQ(calls_of(nodes[0], "script|load") + calls_of(nodes[0], "script"), 0);
  EXPECT_TRUE(succeeded(client.acquire("order", {.fenced = true})));
}

TEST(Connection, PasswordMayHoldAnyCharacter) {
  Nodes nodes(1, {.password = "p@ss:w/rd, 100%"});
  const Client client = open_ready(options_for({"REDIS://:p%40ss%3Aw%2Frd%2C%20100%25@" + nodes[0].address()}));
  EXPECT_TRUE(succeeded(client.acquire("order")));
}

TEST(Connection, LogsInAsTheNamedUser) {
  Nodes nodes(1, {.password = "for the default user"});
  nodes[0].command({"ACL", "SETUSER", "locker", "on", ">sesame", "~*", "&*", "+@all"});
  const Client client = open_ready(options_for({"redis://locker:sesame@" + nodes[0].address()}));

  EXPECT_TRUE(succeeded(client.acquire("order")));
  EXPECT_TRUE(contains(nodes[0].command({"CLIENT", "LIST"}).text, "user=locker"));
}

TEST(Connection, WrongOrMissingPasswordIsMisconfiguredAndNamesTheNode) {
  Nodes nodes(1, {.password = "sesame"});
  for (const std::string credentials : {":wrong@", "nobody:sesame@", ""}) {
    SCOPED_TRACE(credentials);
    const Client client = open_now(options_for({"redis://" + credentials + nodes[0].address()}));
    EXPECT_TRUE(failed_with(client.acquire("order"), Errc::misconfigured, nodes[0].address()));
    EXPECT_TRUE(failed_with(client.wait_ready(forever), Errc::misconfigured, "password"));
    EXPECT_TRUE(failed_with(client.acquire("order", {.wait = forever}), Errc::misconfigured));
  }
}

TEST(Connection, FailedLoginDoesNotFallBackToAnOpenDefaultUser) {
  Nodes nodes(1);
  const Client client = open_now(options_for({"redis://nobody:wrong@" + nodes[0].address()}));
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::misconfigured));
  EXPECT_EQ(calls_of(nodes[0], "set"), 0);
}

TEST(Connection, PasswordsAppearInNoMessage) {
  const RedisServer wants_another({.password = "sesame"});
  const RedisServer wants_none;
  const RedisServer quotes_the_command({.arguments = {"--rename-command", "AUTH", "LOGIN"}});
  const FakeNode quotes_the_password("-ERR hunter2 is wrong\r\n");
  const Port dead;
  Options options = options_for({wants_another.address(), wants_none.address(), quotes_the_command.address(),
                                 quotes_the_password.address(), dead.address()});
  for (std::string& address : options.nodes) {
    address.insert(0, "redis://:hunter2@");
  }
  std::string heard;
  std::string told;
  options.on_log = [&](LogLevel, std::string_view line) { heard += line; };
  options.on_event = [&](const Event& event) { heard += event.name + (event.error ? event.error->message() : ""); };
  {
    const Client client = open_now(options);
    for (const Error& error : {client.wait_ready(30s).error(), client.acquire("order").error()}) {
      told += error.message();
      for (const NodeAnswer& node : error.nodes()) {
        told += node.node + node.answer;
      }
    }
    for (const NodeStatus& node : client.stats().nodes) {
      told += node.node + node.reason;
    }
  }

  for (const std::string& text : {heard, told}) {
    EXPECT_TRUE(contains(text, quotes_the_command.address()));
    EXPECT_FALSE(contains(text, "hunter2"));
  }
}

TEST(Connection, SelectsTheDatabaseAtEveryConnection) {
  Nodes nodes(1);
  const Client client = open_ready(options_for({"redis://" + nodes[0].address() + "/3"}));
  for (int connection = 0; connection < 2; ++connection) {
    {
      const auto lease = client.acquire("order", {.wait = 30s});
      ASSERT_TRUE(succeeded(lease));
      EXPECT_GT(info_number(nodes[0], "db3:keys="), 0);
      EXPECT_EQ(info_number(nodes[0], "db0:keys="), 0);
    }
    nodes[0].restart();
  }
}

TEST(Connection, MissingDatabaseIsMisconfigured) {
  Nodes nodes(1);
  const Client client = open_now(options_for({"redis://" + nodes[0].address() + "/99"}));
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::misconfigured, "SELECT"));
  EXPECT_EQ(calls_of(nodes[0], "set"), 0);
}

TEST(Connection, ListAsPeopleTypeItMixesSocketsNamesAndNumbers) {
  Nodes nodes(3);
  const Client client = open_ready(
      options_for({" unix://" + nodes[0].socket_path() + " ,\r\n Redis://LocalHost:" + std::to_string(nodes[1].port()) +
                   "\n\t" + nodes[2].address() + ",\n"}));
  EXPECT_TRUE(hold_everywhere(client, nodes, "order").valid());
}

TEST(Connection, SpeaksIpv6) {
  const net::Descriptor probe(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const net::Endpoint any_port = *net::numeric_endpoint("::1", 0);
  if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&any_port.address), any_port.size) != 0) {
    GTEST_SKIP() << "this machine has no IPv6 loopback";
  }
  Nodes nodes(1, {.arguments = {"--bind", "::1"}});
  const Client client = open_ready(options_for({"[::1]:" + std::to_string(nodes[0].port())}));
  EXPECT_TRUE(hold_everywhere(client, nodes, "order").valid());
}

TEST(LookUp, IsRepeatedAtEachReconnect) {
  Nodes nodes(2);
  const auto port = std::make_shared<std::atomic<int>>(nodes[0].port());
  const Client client =
      open_with_resolver({"node.test"}, [port](const std::string&, std::uint16_t) { return loopback(*port); });
  ASSERT_TRUE(succeeded(client.acquire("order")));

  *port = nodes[1].port();
  nodes[0].kill();

  const auto lease = client.acquire("order", {.wait = 30s});
  ASSERT_TRUE(succeeded(lease));
  EXPECT_EQ(nodes[1].command({"GET", "order"}).text, lease->token());
}

TEST(LookUp, ThatHangsDelaysNeitherLocksNorTheClose) {
  Nodes nodes(2);
  std::promise<void> end_of_test;
  const auto hang = [end = end_of_test.get_future().share()](const std::string&, std::uint16_t) -> Endpoints {
    end.wait();
    return tl::unexpected(net::Failure{"no answer"});
  };
  const Client client = open_with_resolver({"hangs.test", nodes[0].address(), nodes[1].address()}, hang);

  for (int i = 0; i < 100; ++i) {
    auto lease = client.acquire("order");
    ASSERT_TRUE(succeeded(lease));
    ASSERT_TRUE(succeeded(lease->release()));
  }
  EXPECT_EQ(client.stats().nodes[0].state, NodeState::connecting);
}

TEST(LookUp, ThatFailsIsReportedAndTriedAgain) {
  Nodes nodes(1);
  const auto port = std::make_shared<std::atomic<int>>(0);
  const Client client = open_with_resolver({"node.test"}, [port](const std::string&, std::uint16_t) {
    return *port == 0 ? tl::unexpected(net::Failure{"no such host"}) : loopback(*port);
  });
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::unavailable, "node.test:6379: no such host"));

  *port = nodes[0].port();
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));
}

TEST(LookUp, AddressThatRefusesDoesNotHideTheNext) {
  Nodes nodes(1);
  const Port dead;
  const std::vector both{loopback(dead.number())->front(), loopback(nodes[0].port())->front()};
  const Client client =
      open_with_resolver({"node.test"}, [both](const std::string&, std::uint16_t) { return Endpoints(both); });
  EXPECT_TRUE(succeeded(client.acquire("order")));
}

TEST(Connection, WriteToABrokenSocketRaisesNoSigpipe) {
  std::signal(SIGPIPE, SIG_DFL);
  Nodes nodes(1);
  const Client client = nodes.open();
  // Frozen, it cannot close its end, so a write is the first to find out.
  nodes[0].freeze();
  for (const int fd : sockets_to(nodes[0])) {
    shutdown(fd, SHUT_WR);
  }

  auto call = start_acquire(client, "order");
  EXPECT_TRUE(becomes(client, 0, NodeState::down, "Broken pipe"));
  nodes[0].thaw();
  EXPECT_TRUE(succeeded(call.get()));
  EXPECT_EQ(std::signal(SIGPIPE, SIG_DFL), SIG_DFL) << "the library changed the signal's handling";
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

TEST(BadServer, LosesItsConnectionAndItsVote) {
  Nodes nodes(2);
  for (const std::string& answer :
       {std::string("HTTP/1.1 400 Bad Request\r\n\r\n"), std::string("\0\xff\x1b[2J\r\n", 8), repeated("+OK\r\n", 20),
        repeated("-ERR \x1b[2J\r\n", 3), std::string("%1\r\n+a\r\n+b\r\n"), std::string("*200000000\r\n"),
        repeated("*1\r\n", 500'000), "$9000000000\r\n" + std::string(std::size_t{17} << 20, 'x')}) {
    SCOPED_TRACE(::testing::PrintToString(answer.substr(0, 20)));
    const FakeNode fake(answer);
    const Client client = open_now(options_for({fake.address(), nodes[0].address(), nodes[1].address()}));

    EXPECT_TRUE(eventually([&] { return fake.hang_ups() > 0; }));
    const NodeStatus status = client.stats().nodes[0];
    EXPECT_TRUE(status.state == NodeState::down || status.state == NodeState::misconfigured) << status.reason;
    EXPECT_FALSE(contains(status.reason, "\x1b"));
    EXPECT_TRUE(succeeded(client.acquire("order")));
  }
}

// What a real server says to a handshake, for a fake one to say too.
std::string handshake_replies(const RedisServer& server) {
  return bulk(server.command({"INFO"}).text) + "*2\r\n" + bulk("1800000000") + bulk("0") + "*1\r\n" + bulk("");
}

TEST(BadServer, ReplyThatNobodyAskedForIsNoGrant) {
  const RedisServer model;
  const FakeNode fake(handshake_replies(model) + "+OK\r\n");
  const Client client = open_now(options_for({fake.address()}));

  EXPECT_TRUE(becomes(client, 0, NodeState::down, "nobody asked"));
  for (int i = 0; i < 5; ++i) {
    EXPECT_TRUE(failed_with(open_now(options_for({fake.address()})).acquire("order"), Errc::unavailable));
  }
}

TEST(BadServer, IsNotDialledInATightLoop) {
  const FakeNode fake("garbage\r\n");
  const auto start = Clock::now();
  const Client client = open_now(options_for({fake.address()}));
  ASSERT_TRUE(eventually([&] { return fake.hang_ups() >= 6; }));
  EXPECT_GE(Clock::now() - start, 300ms);
}

TEST(Subscription, OneThatHasGoneSilentIsReplaced) {
  Nodes nodes(1);
  Links links(nodes);
  const Client client = open_ready(options_for({links[0].address() + "/1"}, short_timeout));
  ASSERT_TRUE(eventually([&] { return calls_of(nodes[0], "subscribe") > 0; }));

  links[0].abandon_subscriptions();
  const long long before = calls_of(nodes[0], "subscribe");

  // Only a new connection can get another SUBSCRIBE through.
  EXPECT_TRUE(eventually([&] { return calls_of(nodes[0], "subscribe") > before; }));
  EXPECT_EQ(calls_of(nodes[0], "select"), 1) << "the other connection stays";
}

}  // namespace
}  // namespace redlock::support
