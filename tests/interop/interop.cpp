// Each peer is a program around another library's lock. It takes ACTION NAME FOLDER, and the nodes from REDLOCK_NODES.
//   try    takes and releases the lock, or exits with 75 if it is refused.
//   hold   does the same, but writes FOLDER/held, and releases only once FOLDER/stop exists.
//   count  adds one to FOLDER/counter under the lock until FOLDER/stop exists, then writes FOLDER/increments.

#include <gtest/gtest.h>

#include <future>
#include <string>
#include <thread>
#include <vector>

#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

constexpr const char* name = "order:12345";
constexpr int refused = 75;

struct Peer {
  std::string library;
  std::vector<std::string> command;
  std::string key_prefix;
  std::size_t nodes;
};

void PrintTo(const Peer& peer, std::ostream* out) { *out << peer.library; }

class Interop : public ::testing::TestWithParam<Peer> {
 protected:
  Process start_peer(const std::string& action) const {
    std::vector<std::string> command = GetParam().command;
    command.insert(command.end(), {action, name, folder.path()});
    return {command, {.environment = {"REDLOCK_NODES=" + nodes.address_list()}}};
  }

  Client open() const {
    Options options = nodes.options();
    options.key_prefix = GetParam().key_prefix;
    return open_ready(options);
  }

  void expect_peer_to_wait_for(Result<Lease> lease) const {
    ASSERT_TRUE(succeeded(lease));
    EXPECT_EQ(start_peer("try").wait(), refused);
    EXPECT_TRUE(succeeded(lease->release())) << "the peer's clean-up must leave our keys";
    ASSERT_TRUE(eventually([&] { return nodes.count_key(GetParam().key_prefix + name) == 0; }));
    EXPECT_EQ(start_peer("try").wait(), 0);
  }

  Nodes nodes{GetParam().nodes};
  TempDir folder;
  Client client = open();
};

TEST_P(Interop, OurLockKeepsItOut) { expect_peer_to_wait_for(client.acquire(name)); }

TEST_P(Interop, OurFencedLockKeepsItOut) { expect_peer_to_wait_for(client.acquire(name, {.fenced = true})); }

TEST_P(Interop, OurReaderKeepsItOut) { expect_peer_to_wait_for(client.acquire_shared(name)); }

TEST_P(Interop, OurLockOnSeveralNamesKeepsItOut) { expect_peer_to_wait_for(client.acquire_all({"account:1", name})); }

TEST_P(Interop, ItsLockKeepsUsOutAndItsReleaseEndsOurWait) {
  Process peer = start_peer("hold");
  ASSERT_TRUE(eventually([&] { return !folder.read("held").empty(); }));
  EXPECT_TRUE(failed_with(client.acquire(name), Errc::busy));
  EXPECT_TRUE(failed_with(client.acquire(name, {.fenced = true}), Errc::busy));
  EXPECT_TRUE(failed_with(client.acquire_shared(name), Errc::busy));

  // Shorter than the peer's TTL, so only its release can end the wait.
  auto waiter = std::async(std::launch::async, [&] { return client.acquire(name, {.wait = 30s}); });
  EXPECT_EQ(waiter.wait_for(200ms), std::future_status::timeout);
  folder.write("stop", "");
  EXPECT_TRUE(succeeded(waiter.get()));
  EXPECT_EQ(peer.wait(), 0);
}

TEST_P(Interop, ASharedCounterLosesNoUpdate) {
  folder.write("counter", "0");
  Process peer = start_peer("count");
  int increments = 0;
  for (int handovers = 0, last_written = 0; handovers < 100; std::this_thread::sleep_for(5ms)) {
    ASSERT_TRUE(peer.running());
    const auto lease = client.acquire(name, {.wait = 60s});
    ASSERT_TRUE(succeeded(lease));
    const int value = std::stoi(folder.read("counter"));
    handovers += value == last_written ? 0 : 1;
    std::this_thread::sleep_for(2ms);
    last_written = value + 1;
    folder.write("counter", std::to_string(last_written));
    ++increments;
  }
  folder.write("stop", "");
  ASSERT_EQ(peer.wait(), 0);
  EXPECT_EQ(std::stoi(folder.read("counter")), increments + std::stoi(folder.read("increments")));
}

INSTANTIATE_TEST_SUITE_P(With, Interop,
                         ::testing::Values(Peer{"Pottery", {"python3", PYTHON_PEER, "pottery"}, "redlock:", 5},
                                           Peer{"RedisPy", {"python3", PYTHON_PEER, "redis-py"}, "", 1},
                                           Peer{"Rslock", {"rslock-interop-peer"}, "", 5}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::support
