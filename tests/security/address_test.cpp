// Pasted addresses, on real servers.

#include <fmt/format.h>

#include "authority.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

Client open_list(const std::string& list, const TlsOptions& tls = {}) {
  return open_ready({.nodes = {list}, .node_timeout = std::chrono::seconds(60), .restart_guard = false, .tls = tls});
}

TEST(PastedAddress, LocksOverTlsWithItsPassword) {
  Authority authority;
  const Port port;
  const std::string file = authority.issue("DNS:redis.test");
  const RedisServer server{{.arguments = {"--tls-port", std::to_string(port.number()), "--tls-cert-file", file,
                                          "--tls-key-file", file, "--tls-auth-clients", "no"},
                            .password = "a+b/c="}};

  const Client azure = open_list(port.address() + ",password=a+b/c=,ssl=True,abortConnect=False,sslHost=redis.test",
                                 {.ca_file = authority.ca_file()});
  const Client console = open_list(
      fmt::format("redis-cli --tls --cacert {} --sni redis.test -p {} -a a+b/c=", authority.ca_file(), port.number()));
  const auto lease = azure.acquire("job");

  ASSERT_TRUE(succeeded(lease));
  EXPECT_TRUE(failed_with(console.acquire("job"), Errc::busy));
}

TEST(PastedAddress, LocksTheSameKeysHoweverTheListIsWritten) {
  Nodes nodes(3, {.password = "p@ss"});
  for (const char* list : {"redis://{0}?db=2&password=p@ss;valkey://:p@ss@{1}/2?protocol=3;{3}?db=2&password=p%40ss",
                           R"(["redis://:p@ss@{0}/2", "redis://:p@ss@{1}/2", "redis://:p@ss@{2}/2"])",
                           "'{0},{1},{2},password=p@ss,defaultDatabase=2'\r\n"}) {
    const Client client = open_list(fmt::format(fmt::runtime(list), nodes[0].address(), nodes[1].address(),
                                                nodes[2].address(), nodes[2].socket_path()));
    const auto lease = client.acquire(list);

    ASSERT_TRUE(succeeded(lease)) << list;
    EXPECT_EQ(client.stats().nodes.size(), 3);
    std::size_t holders = 0;
    for (const RedisServer& node : nodes) {
      RedisClient connection = node.connect();
      connection.command({"SELECT", "2"});
      holders += static_cast<std::size_t>(connection.command({"EXISTS", list}).integer);
    }
    EXPECT_GE(holders, 2) << list;
  }
}

}  // namespace
}  // namespace redlock::support
