#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <regex>
#include <stdexcept>

#include "family.hpp"
#include "support/port.hpp"

namespace redlock::support {
namespace {

/// A call to a leader that stays open until its order is sent.
class OpenCall {
 public:
  explicit OpenCall(const std::string& address) {
    sockaddr_in peer{};
    peer.sin_family = AF_INET;
    peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    peer.sin_port = htons(static_cast<std::uint16_t>(std::stoi(address.substr(address.find(':') + 1))));
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0) {
      throw std::runtime_error("nobody listens at " + address);
    }
  }
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall() { close(socket_); }

  /// The reply, which is empty if the leader has hung up.
  std::string order(const std::string& line = "sell 5 ACME\n") const {
    send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
    std::array<char, 64> reply{};
    recv(socket_, reply.data(), reply.size() - 1, MSG_WAITALL);
    return reply.data();
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

class LeaderExample : public Family {
 protected:
  struct Reign {
    std::string address;
    std::string fence;

    std::string order_taken() const { return "order taken at " + address + " with fence " + fence + "\n"; }
  };

  Watched candidate() { return {{EXAMPLE_LEADER}, environment_for(nodes)}; }

  /// Waits for the candidate's first term.
  static Reign reign_of(const Watched& leader) {
    const std::string output = leader.says("leading") ? leader.output() : "";
    std::smatch found;
    if (!std::regex_search(output, found, std::regex("leading at (\\S+) with fence (\\d+)\n"))) {
      throw std::runtime_error("it does not lead: " + leader.output());
    }
    return {found[1], found[2]};
  }

  static bool has_led(const Watched& candidate) { return candidate.output().find("leading") != std::string::npos; }

  /// Calls are accepted in order, so the answer to a new one shows that the earlier ones are open.
  static bool has_accepted_all(const Reign& reign) { return OpenCall(reign.address).order() == reign.fence + "\n"; }

  bool flush_until_deposed(const Watched& leader) {
    return eventually([&] {
      on_every_node({"FLUSHALL"});
      return leader.output().find("deposed") != std::string::npos;
    });
  }

  const std::string name = "leader:matching";
};

TEST_F(LeaderExample, FollowersReachTheLeaderAndItsSuccessorAfterAKill) {
  Watched first = candidate();
  const Reign before = reign_of(first);
  const Watched second = candidate();
  const Watched third = candidate();
  ASSERT_TRUE(second.says(before.order_taken())) << second.output();
  ASSERT_TRUE(third.says(before.order_taken())) << third.output();

  first.process.signal(SIGKILL);
  ASSERT_TRUE(eventually([&] { return has_led(second) || has_led(third); }));
  const Reign after = reign_of(has_led(second) ? second : third);
  const Watched& follower = has_led(second) ? third : second;
  EXPECT_TRUE(follower.says(after.order_taken())) << follower.output();
  EXPECT_NE(after.address, before.address);
  EXPECT_GT(std::stoll(after.fence), std::stoll(before.fence));
}

TEST_F(LeaderExample, AStoppedLeaderKeepsTheLockUntilItsOpenCallHasEnded) {
  Watched first = candidate();
  const Reign reign = reign_of(first);
  const Watched second = candidate();
  ASSERT_TRUE(queued(name, 1));
  const OpenCall call(reign.address);
  ASSERT_TRUE(has_accepted_all(reign));

  first.process.signal(SIGTERM);
  ASSERT_TRUE(first.says("taking no more calls"));
  EXPECT_EQ(Election(client, name).leader().value().value().payload, reign.address);
  EXPECT_FALSE(has_led(second));
  EXPECT_EQ(call.order(), reign.fence + "\n");

  EXPECT_EQ(first.process.wait(), 0);
  EXPECT_TRUE(first.says("stepped down"));
  EXPECT_TRUE(has_accepted_all(reign_of(second)));
}

TEST_F(LeaderExample, ADeposedLeaderDropsItsOpenCallAndServesItsNextTerm) {
  const Watched leader = candidate();
  const Reign reign = reign_of(leader);
  const OpenCall call(reign.address);
  ASSERT_TRUE(has_accepted_all(reign));

  ASSERT_TRUE(flush_until_deposed(leader)) << leader.output();
  EXPECT_EQ(call.order(), "");
  EXPECT_GT(std::stoll(OpenCall(reign.address).order()), std::stoll(reign.fence));
}

TEST_F(LeaderExample, ALossEndsADrain) {
  Watched leader = candidate();
  const Reign reign = reign_of(leader);
  const OpenCall call(reign.address);
  ASSERT_TRUE(has_accepted_all(reign));
  leader.process.signal(SIGTERM);
  ASSERT_TRUE(leader.says("taking no more calls"));

  ASSERT_TRUE(flush_until_deposed(leader)) << leader.output();
  EXPECT_EQ(call.order(), "");
  EXPECT_EQ(leader.process.wait(), 0);
}

TEST_F(LeaderExample, AnEndlessOrderIsCutOff) {
  const Watched leader = candidate();
  const Reign reign = reign_of(leader);
  EXPECT_EQ(OpenCall(reign.address).order(std::string(2000, 'x') + "\n"), "");
  EXPECT_TRUE(has_accepted_all(reign));
}

TEST_F(LeaderExample, AFollowerNeitherUsesNorShowsAPayloadThatIsNoAddress) {
  const Port closed;
  const std::string unusable = "the leader has published no usable address\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", unusable},
      {"\x1b[2J\xff\nleading", unusable},
      {"127.0.0.1:", unusable},
      {"127.0.0.1:" + std::to_string(closed.number() + 65536), unusable},
      {closed.address() + "\x1b[2J", unusable},
      {closed.address(), "no answer at " + closed.address() + "\n"},
  };
  for (const auto& [payload, line] : cases) {
    const auto term = Election(client, name, {.payload = payload}).campaign();
    ASSERT_TRUE(succeeded(term));
    Watched follower = candidate();
    EXPECT_TRUE(follower.says(line));
    follower.process.signal(SIGTERM);
    EXPECT_EQ(follower.process.wait(), 0);
    EXPECT_EQ(follower.output(), line);
  }
}

}  // namespace
}  // namespace redlock::support
