// What a service meets while it moves here from a Python library.

#include <algorithm>
#include <redlock/inspect.hpp>

#include "peers.hpp"

namespace redlock::interop {
namespace {

bool reports(const RedisServer& node, const std::string& section, const std::string& text) {
  return node.command({"INFO", section}).text.find(text) != std::string::npos;
}

class Expiring : public WithEachPeer {
 protected:
  // Pottery returns once a quorum has answered, so the other nodes may still be without the key.
  [[nodiscard]] bool peer_holds_every_node() const {
    return peer_holds() && eventually([&] { return nodes.count_key(key) == nodes.size(); });
  }

  void on_all(const std::vector<std::string>& command) {
    std::ranges::for_each(nodes, [&](const RedisServer& node) { node.command(command); });
  }

  std::string ask_to_extend() const {
    folder.write("extend", "");
    return eventually([&] { return !folder.read("extended").empty(); }) ? folder.read("extended") : "no answer";
  }
};

TEST_P(Expiring, ItsExtensionCounts) {
  Process peer = start_peer("extend");
  ASSERT_TRUE(peer_holds_every_node());
  on_all({"PEXPIRE", key, "30000"});
  EXPECT_TRUE(failed_with(client.acquire(name, {.wait = 100ms}), Errc::busy, "held by another library"));
  ASSERT_EQ(ask_to_extend(), "yes");
  EXPECT_TRUE(eventually([&] {
    const auto refusal = client.acquire(name);
    return !refusal && refusal.error().retry_after() > 30s;
  }));
  folder.write("stop", "");
  EXPECT_EQ(peer.wait(), 0);
}

TEST_P(Expiring, ItsLateExtensionAndReleaseFailAndLeaveOurLease) {
  Process peer = start_peer("extend");
  ASSERT_TRUE(peer_holds_every_node());
  on_all({"PEXPIRE", key, "1"});
  auto lease = client.acquire(name, {.wait = 30s});
  ASSERT_TRUE(succeeded(lease));
  EXPECT_EQ(ask_to_extend(), "no");
  folder.write("stop", "");
  EXPECT_EQ(peer.wait(), lost);
  EXPECT_TRUE(succeeded(lease->extend(30s)));
}

TEST_P(Expiring, ItsPrefixMayBeInTheNameInstead) {
  const Process peer = start_peer("hold");
  ASSERT_TRUE(peer_holds());
  EXPECT_TRUE(failed_with(open("").acquire(key), Errc::busy));
}

TEST_P(Expiring, WithAnotherPrefixBothAreGranted) {
  const Process peer = start_peer("hold");
  ASSERT_TRUE(peer_holds());
  EXPECT_TRUE(succeeded(open("other:").acquire(name)));
}

TEST_P(Expiring, ItTakesNoNoticeOfOurSemaphore) {
  const auto permit = client.acquire_permit(name, 1);
  ASSERT_TRUE(succeeded(permit));
  EXPECT_EQ(start_peer("try").wait(), 0);
}

INSTANTIATE_TEST_SUITE_P(With, Expiring,
                         ::testing::Values(pottery(), pottery("Asyncio"), redis_py(), redis_py("Asyncio"),
                                           python_redis_lock()),
                         ::testing::PrintToStringParamName());

using Waiting = WithEachPeer;

TEST_P(Waiting, ItsWaiterFollowsOurRelease) {
  auto lease = client.acquire(name);
  ASSERT_TRUE(succeeded(lease));
  ASSERT_TRUE(eventually([&] { return nodes.count_key(key) == nodes.size(); }));
  nodes[0].command({"CONFIG", "RESETSTAT"});
  Process peer = start_peer("wait");
  ASSERT_TRUE(eventually([&] { return reports(nodes[0], "commandstats", "cmdstat_set:"); }));
  EXPECT_EQ(folder.read("held"), "");
  EXPECT_TRUE(succeeded(lease->release()));
  ASSERT_TRUE(peer_holds());
  EXPECT_EQ(peer.wait(), 0);
}

INSTANTIATE_TEST_SUITE_P(With, Waiting,
                         ::testing::Values(pottery(), pottery("Asyncio"), redis_py(), redis_py("Asyncio"),
                                           redis_py("NoExpiry"), python_redis_lock("Renewing")),
                         ::testing::PrintToStringParamName());

using NoExpiry = WithEachPeer;

// Advice only to lock another name would give two holders here.
TEST_P(NoExpiry, ItsLockLooksLikeDataAndTheErrorSaysThatItMayBeALock) {
  const Process peer = start_peer("hold");
  ASSERT_TRUE(peer_holds());
  EXPECT_TRUE(failed_with(client.acquire(name), Errc::busy, "another library's lock"));
  EXPECT_EQ(inspect(client, name).value().state, LockState::data);
  EXPECT_TRUE(list_locks(client, "").value().empty());
  EXPECT_TRUE(failed_with(release_token(client, name, nodes[0].command({"GET", key}).text), Errc::lost));
  EXPECT_EQ(nodes[0].command({"PTTL", key}).integer, -1);
}

INSTANTIATE_TEST_SUITE_P(With, NoExpiry, ::testing::Values(redis_py("NoExpiry"), python_redis_lock("NoExpiry")),
                         ::testing::PrintToStringParamName());

using OneServer = ::testing::TestWithParam<Peer>;

TEST_P(OneServer, AGroupOfThreeOrFiveOutvotesItsLock) {
  for (const std::size_t nodes : {3U, 5U}) {
    Peer on_the_first = GetParam();
    on_the_first.nodes = nodes;
    const Beside beside(on_the_first);
    const Process peer = beside.start_peer("hold");
    ASSERT_TRUE(beside.peer_holds());
    EXPECT_TRUE(succeeded(beside.client.acquire(name))) << nodes;
  }
}

INSTANTIATE_TEST_SUITE_P(With, OneServer, ::testing::Values(redis_py(), python_redis_lock()),
                         ::testing::PrintToStringParamName());

TEST(PythonRedisLock, AWaiterWithNoExpirySleepsThroughOurReleaseUntilItIsSignalled) {
  Beside beside(python_redis_lock("NoExpiry"));
  const RedisServer& node = beside.nodes[0];
  auto lease = beside.client.acquire(name);
  ASSERT_TRUE(succeeded(lease));
  Process peer = beside.start_peer("wait");
  const auto is_blocked = [&] { return reports(node, "clients", "blocked_clients:1"); };
  ASSERT_TRUE(eventually(is_blocked));

  ASSERT_TRUE(succeeded(lease->release()));
  EXPECT_TRUE(is_blocked());
  EXPECT_TRUE(reports(node, "clients", "clients_in_timeout_table:0")) << "no timeout will end its wait";

  const std::string signal = std::string("lock-signal:") + name;
  node.command({"LPUSH", signal, "1"});
  node.command({"PEXPIRE", signal, "1000"});
  ASSERT_TRUE(beside.peer_holds());
  EXPECT_EQ(peer.wait(), 0);
}

TEST(PythonRedisLock, ResetAllDeletesOurRecordsAndFloorsIfItsPrefixIsOurs) {
  const Beside beside(python_redis_lock());
  const auto lease = beside.client.acquire(name, {.fenced = true, .auto_renew = false});
  ASSERT_TRUE(succeeded(lease));
  ASSERT_EQ(beside.nodes.count_key("lock:__redlock__:floors"), 1);
  ASSERT_EQ(beside.start_peer("reset").wait(), 0);
  EXPECT_EQ(beside.nodes.count_key("lock:__redlock__:floors"), 0);
  EXPECT_EQ(beside.nodes.count_key("lock:__redlock__:record:" + beside.key), 0);
  EXPECT_EQ(beside.start_peer("try").wait(), 0);
  EXPECT_TRUE(lease->valid());
}

}  // namespace
}  // namespace redlock::interop
