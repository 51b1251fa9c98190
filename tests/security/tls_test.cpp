#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "../cli/command.hpp"
#include "api/access.hpp"
#include "authority.hpp"
#include "net/descriptor.hpp"
#include "redlock/inspect.hpp"
#include "support/fork.hpp"
#include "support/proxy.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

/// One node, which asks for a client certificate on its TLS port.
class Tls : public ::testing::Test {
 protected:
  void present(const std::string& file) {
    std::filesystem::rename(file, server_file);
    server.restart();
  }

  Result<Lease> lock() const {
    return Client::open(options).and_then([](const Client& client) { return client.acquire("job"); });
  }

  Authority authority;
  Port port;
  std::string server_file = authority.issue("DNS:localhost,IP:127.0.0.1");
  RedisServer server{{.arguments = {"--tls-port", std::to_string(port.number()), "--tls-cert-file", server_file,
                                    "--tls-key-file", server_file, "--tls-ca-cert-file", authority.ca_file()}}};
  Options options{.nodes = {"rediss://" + port.address()},
                  .node_timeout = 60s,
                  .restart_guard = false,
                  .tls = {.ca_file = authority.ca_file(), .cert_file = authority.issue("DNS:client")}};
};

TEST_F(Tls, LocksByAddressAndByName) {
  EXPECT_TRUE(succeeded(lock()));
  options.nodes = {"rediss://localhost:" + std::to_string(port.number())};
  EXPECT_TRUE(succeeded(open_ready(options).acquire("other")));
}

// A prefork server opens its client at start-up, so it forks while that is looking names up and setting OpenSSL up.
TEST_F(Tls, AChildCanConnectWhateverItsParentsClientWasDoingAtTheFork) {
  if (!threads_work_after_fork) {
    GTEST_SKIP() << "ThreadSanitizer cannot start a thread after the fork of a process that has several";
  }
  options.nodes = {"rediss://localhost:" + std::to_string(port.number())};
  // Each round has a parent that has not yet used OpenSSL, and that forks at another step.
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    const auto be_parent = [&] {
      const Client parents = Client::open(options).value();
      std::this_thread::sleep_for(round * 300us);
      EXPECT_TRUE(passes_in_a_forked_child([&] { EXPECT_TRUE(succeeded(lock())); }));
    };
    EXPECT_TRUE(passes_in_a_forked_child(be_parent)) << round;
  }
}

TEST_F(Tls, RefusesAWrongName) {
  present(authority.issue("DNS:redis.test"));
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "IP address mismatch"));
  options.tls.server_name = "other.test";
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "hostname mismatch"));
  options.tls.server_name = "redis.test";
  EXPECT_TRUE(succeeded(lock()));
}

TEST_F(Tls, AnIntermediateAuthorityIsEnoughToTrust) {
  Authority intermediate(&authority);
  present(intermediate.issue("IP:127.0.0.1"));
  options.tls.ca_file = intermediate.ca_file();
  EXPECT_TRUE(succeeded(lock()));

  const Authority sibling(&authority);
  options.tls.ca_file = sibling.ca_file();
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "certificate was refused"));
}

TEST_F(Tls, ANameMayEndInADot) {
  present(authority.issue("DNS:redis.test"));
  options.nodes = {"rediss://redis.test.:" + std::to_string(port.number())};
  const auto resolver = [](const std::string& host, std::uint16_t number) -> net::Outcome<std::vector<net::Endpoint>> {
    EXPECT_EQ(host, "redis.test.") << "the dot keeps search domains out of the look-up";
    return std::vector{*net::numeric_endpoint("127.0.0.1", number)};
  };
  EXPECT_TRUE(succeeded(detail::Access::open(options, resolver).value().acquire("job")));

  options.nodes = {"rediss://" + port.address()};
  options.tls.server_name = "redis.test.";
  EXPECT_TRUE(succeeded(open_ready(options).acquire("other")));
}

// The handshake takes three round trips of 400 ms through the proxy, which is more than `node_timeout`.
TEST_F(Tls, ANewClientAndTheCommandReachADistantNodeAtTheirFirstTry) {
  server.command({"ACL", "SETUSER", "far", "on", ">sesame", "~*", "&*", "+@all"});
  Proxy link(port.number());
  link.delay(200ms);
  options.nodes = {"rediss://far:sesame@" + link.address()};
  options.node_timeout = 1s;
  EXPECT_TRUE(succeeded(lock()));

  const Words variables{"REDLOCK_NODES=" + options.nodes[0], "REDLOCK_NODE_TIMEOUT=1s", "REDLOCK_RESTART_GUARD=0",
                        "REDLOCK_TLS_CA_FILE=" + options.tls.ca_file, "REDLOCK_TLS_CERT_FILE=" + options.tls.cert_file};
  for (const auto& [words, status, output] : {std::tuple{Words{"run", "-n", "far", "--", "echo", "ran"}, 0, "ran"},
                                              {{"inspect", "far"}, 0, "far is free"},
                                              {{"doctor"}, 78, "1 of 1 nodes can vote"}}) {
    server.command({"SCRIPT", "FLUSH"});
    Words command{REDLOCK_COMMAND};
    command.insert(command.end(), words.begin(), words.end());
    EXPECT_TRUE(exited(run(command, variables), status, output));
  }
}

TEST_F(Tls, RefusesAnExpiredCertificate) {
  present(authority.issue_expired("IP:127.0.0.1"));
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "certificate has expired"));
}

TEST_F(Tls, RefusesAnUnknownAuthority) {
  options.tls.ca_file.clear();
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "give the authority that signed it"));
}

TEST_F(Tls, SaysWhenTheNodeRefusesTheClient) {
  options.tls.cert_file = authority.issue_expired("DNS:client");
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "certificate expired"));
  options.tls.cert_file.clear();
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "certificate required"));
}

TEST_F(Tls, NamesTheFileThatItCannotUse) {
  options.tls.key_file = authority.issue("DNS:another");
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "key_file " + options.tls.key_file));
  options.tls.ca_file = server.dir().path() + "/missing";
  EXPECT_TRUE(failed_with(lock(), Errc::misconfigured, "ca_file " + options.tls.ca_file));
}

TEST_F(Tls, SaysThatPlainTextWentToATlsPort) {
  options.nodes = {port.address()};
  EXPECT_TRUE(failed_with(lock(), Errc::unavailable, "use rediss://"));
}

// Redis takes the handshake for the start of a command, and may answer it or wait for the rest.
TEST_F(Tls, SaysThatTlsWentToAPlainPort) {
  options.nodes = {"rediss://" + server.address()};
  options.node_timeout = 500ms;
  const Client client = *Client::open(options);
  EXPECT_TRUE(eventually([&] { return contains(client.stats().nodes.at(0).reason, "TLS port"); }));
}

TEST_F(Tls, SendsTheServerName) {
  const Port spy;
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(spy.number())),
                            .sin_addr = {htonl(INADDR_LOOPBACK)},
                            .sin_zero = {}};
  ASSERT_EQ(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  options.nodes = {"rediss://" + spy.address()};
  options.tls.server_name = "redis.test";
  const auto client = Client::open(options);
  const int peer = accept(listener, nullptr, nullptr);
  std::string hello(4096, '\0');
  EXPECT_GT(read(peer, hello.data(), hello.size()), 0);
  EXPECT_TRUE(contains(hello, "redis.test"));
  close(peer);
  close(listener);
}

TEST_F(Tls, CarriesPipelinesFarAboveTheSocketBuffers) {
  constexpr std::size_t count = 2000;
  std::vector<Lease> leases;
  std::atomic<std::size_t> answered = 0;
  const Client client = open_ready(options);
  server.freeze();
  for (std::size_t i = 0; i < count; ++i) {
    client.async_acquire(std::string(4000, 'n') + std::to_string(i), {.ttl = 60s}, [&](Result<Lease> lease) {
      if (lease) {
        leases.push_back(std::move(*lease));
      }
      ++answered;
    });
  }
  EXPECT_TRUE(eventually([&] { return client.stats().waiting == count; }));
  server.thaw();
  ASSERT_TRUE(eventually([&] { return answered == count; }, 120s));
  EXPECT_EQ(leases.size(), count);
  EXPECT_EQ(list_locks(client, "n").value().size(), count);
  leases.clear();
  EXPECT_TRUE(eventually([&] { return server.count_lock_keys() == 0; }));
}

TEST_F(Tls, CertificatesRotateUnderALease) {
  const Client client = open_ready(options);
  auto lease = client.acquire("job", {.ttl = 60s});
  Authority next;
  std::filesystem::rename(next.issue("DNS:client"), options.tls.cert_file);
  const std::string next_server_file = next.issue("IP:127.0.0.1");
  std::filesystem::rename(next.ca_file(), options.tls.ca_file);
  server.command({"SAVE"});
  present(next_server_file);
  EXPECT_TRUE(eventually([&] { return lease->extend(60s).has_value(); }));
}

// With a long file of authorities, the second connection is still reading it when the program ends.
TEST_F(Tls, AShortLivedProgramExitsCleanly) {
  const std::string one = run({"cat", authority.ca_file()}).output;
  std::string many;
  for (int copy = 0; copy < 100; ++copy) {
    many += one;
  }
  const Words words{REDLOCK_COMMAND,   "list",
                    "--nodes",         options.nodes[0],
                    "--node-timeout",  "60",
                    "--tls-ca-file",   server.dir().write("many", many),
                    "--tls-cert-file", options.tls.cert_file};
  for (int round = 0; round < 10; ++round) {
    ASSERT_TRUE(exited(run(words), 0));
  }
}

TEST_F(Tls, AFileThatBlocksHoldsUpOnlyItsOwnConnection) {
  const Nodes plain(2);
  const std::string fifo = server.dir().path() + "/fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  options.nodes.push_back(plain.address_list());
  for (std::string TlsOptions::* const file : {&TlsOptions::ca_file, &TlsOptions::cert_file, &TlsOptions::key_file}) {
    Options blocked = options;
    blocked.tls.*file = fifo;
    std::optional<Client> client = Client::open(blocked).value();
    // This succeeds once the client has opened the other end. Its read then blocks.
    net::Descriptor writer;
    ASSERT_TRUE(eventually(
        [&] { return (writer = net::Descriptor(open(fifo.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC))).get() >= 0; }));

    EXPECT_TRUE(succeeded(client->acquire("job")));
    EXPECT_EQ(client->stats().nodes.at(0).state, NodeState::connecting);
    client.reset();
    ASSERT_EQ(unlink(fifo.c_str()) + mkfifo(fifo.c_str(), 0600), 0);
  }
}

TEST_F(Tls, TheSystemsAuthoritiesAreTrustedIfNoneIsGiven) {
  const Words words{REDLOCK_COMMAND,
                    "--nodes",
                    options.nodes[0],
                    "--no-restart-guard",
                    "--node-timeout",
                    "60",
                    "--tls-cert-file",
                    options.tls.cert_file,
                    "list"};
  EXPECT_TRUE(exited(run(words, {"SSL_CERT_FILE=" + authority.ca_file()}), 0));
  EXPECT_TRUE(exited(run(words, {"SSL_CERT_FILE=" + server.dir().path() + "/missing"}), 78, "certificate was refused"));
}

TEST_F(Tls, TheCommandTakesFlagsOrVariables) {
  present(authority.issue("DNS:redis.test"));
  const std::string both = options.tls.cert_file;
  const std::string certificate = server.dir().write("cert", run({"openssl", "x509", "-in", both}).output);
  const Words words{REDLOCK_COMMAND, "--nodes", options.nodes[0], "--no-restart-guard", "--node-timeout", "60", "list"};
  EXPECT_TRUE(exited(run(words), 78, "TLS certificate was refused"));
  EXPECT_TRUE(exited(run(words, {"REDLOCK_TLS_CA_FILE=" + authority.ca_file(), "REDLOCK_TLS_CERT_FILE=" + certificate,
                                 "REDLOCK_TLS_KEY_FILE=" + both, "REDLOCK_TLS_SERVER_NAME=redis.test"}),
                     0));
  Words flags = words;
  flags.insert(flags.end(), {"--tls-ca-file", authority.ca_file(), "--tls-cert-file", certificate, "--tls-key-file",
                             both, "--tls-server-name", "redis.test"});
  EXPECT_TRUE(exited(run(flags, {"REDLOCK_TLS_SERVER_NAME=overridden.test"}), 0));
}

}  // namespace
}  // namespace redlock::support
