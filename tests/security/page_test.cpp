// The secure set-up of docs/operations.md, block by block on fresh nodes. Only hosts, ports and folders differ.

#include <deque>
#include <filesystem>

#include "../cli/command.hpp"
#include "authority.hpp"

namespace redlock::support {
namespace {

/// The page's code block that has these words.
std::string block_with(const std::string& words) {
  const std::string page = run({"cat", REDLOCK_SOURCE_DIR "/docs/operations.md"}).output;
  const std::size_t start = page.find('\n', page.rfind("```", page.find(words))) + 1;
  return page.substr(start, page.find("```", start) - start);
}

void substitute(std::string& text, const std::string& old, const std::string& replacement) {
  text.replace(text.find(old), old.size(), replacement);
}

class PageNode {
 public:
  explicit PageNode(Authority& authority) : ca_file_(authority.ca_file()) {
    const std::string both = authority.issue("DNS:localhost");
    std::filesystem::copy(both, folder_.path() + "/node.pem");
    std::filesystem::copy(both, folder_.path() + "/node.key");
    EXPECT_TRUE(exited(run({"sh", "-ec", "cd \"$0\"\n" + block_with("user default off"), folder_.path()},
                           {"ADMIN_PASSWORD=for the admin"}),
                       0));
    server.emplace(ServerSetup{.arguments = {"--include", folder_.path() + "/redis.conf", "--bind", "127.0.0.1",
                                             "--tls-port", std::to_string(port_.number())}});
  }

  std::string address() const { return "localhost:" + std::to_string(port_.number()); }

  /// Types the lines into the page's redis-cli, and returns what that prints.
  std::string as_admin(const std::string& lines) const {
    std::string command = block_with("redis-cli --tls");
    substitute(command, "-h redis-1", "-h localhost -p " + std::to_string(port_.number()));
    substitute(command, "ca.pem", ca_file_);
    return run({"sh", "-c", "exec <\"$0\"\n" + command, folder_.write("typed", lines)},
               {"ADMIN_PASSWORD=for the admin"})
        .output;
  }

  std::optional<RedisServer> server;

 private:
  std::string ca_file_;
  TempDir folder_;
  Port port_;
};

TEST(SecurityPage, GivesASetUpThatOutlastsRestartsAndARotation) {
  Authority authority;
  const TempDir dir;
  std::deque<PageNode> nodes;
  std::string settings = block_with("export REDLOCK_NODES");
  for (const std::string name : {"redis-1:6379", "redis-2:6379", "redis-3:6379"}) {
    const PageNode& node = nodes.emplace_back(authority);
    EXPECT_EQ(node.as_admin(block_with("on >PASSWORD") + block_with("+eval +scan") + block_with("ACL SAVE\n```")),
              "OK\nOK\nOK\n");
    substitute(settings, name, node.address());
  }
  substitute(settings, "/etc/redlock/ca.pem", authority.ca_file());
  substitute(settings, "/run/secrets/redis-password", dir.write("password", "PASSWORD\n"));
  const auto redlock = [&](const std::string& words) {
    return run({"sh", "-c", settings + REDLOCK_COMMAND " " + words},
               {"REDLOCK_MAX_TTL=1s", "REDLOCK_NODE_TIMEOUT=60s"});
  };
  const auto restart_all_and_lock = [&] {
    for (PageNode& node : nodes) {
      node.server->restart();
      EXPECT_TRUE(contains(node.server->command({"GET", "locks:job"}).text, "NOAUTH")) << "the default user is open";
    }
    EXPECT_TRUE(exited(redlock("doctor --wait-all 60s"), 0, "Locking is safe. 3 of 3"));
    EXPECT_TRUE(exited(redlock("run -n job -- true"), 0));
  };
  restart_all_and_lock();

  for (const PageNode& node : nodes) {
    EXPECT_EQ(node.as_admin("ACL SETUSER locker >NEW\nACL SAVE\nACL SETUSER locker <PASSWORD\nACL SAVE\n"),
              "OK\nOK\nOK\nOK\n");
  }
  EXPECT_TRUE(exited(redlock("doctor"), 78, "WRONGPASS"));
  dir.write("password", "NEW\n");
  restart_all_and_lock();
}

}  // namespace
}  // namespace redlock::support
