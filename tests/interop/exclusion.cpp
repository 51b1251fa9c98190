// Another library and this one keep each other out, with the prefix and the nodes that docs/format.md gives.

#include <future>
#include <thread>

#include "peers.hpp"

namespace redlock::interop {
namespace {

class Interop : public WithEachPeer {
 protected:
  void expect_peer_to_wait_for(Result<Lease> lease) const {
    ASSERT_TRUE(succeeded(lease));
    EXPECT_EQ(start_peer("try").wait(), refused);
    EXPECT_TRUE(succeeded(lease->release())) << "the peer's clean-up must leave our keys";
    ASSERT_TRUE(eventually([&] { return nodes.count_key(key) == 0; }));
    EXPECT_EQ(start_peer("try").wait(), 0);
  }
};

TEST_P(Interop, OurLockKeepsItOut) { expect_peer_to_wait_for(client.acquire(name)); }

TEST_P(Interop, OurFencedLockKeepsItOut) { expect_peer_to_wait_for(client.acquire(name, {.fenced = true})); }

TEST_P(Interop, OurReaderKeepsItOut) { expect_peer_to_wait_for(client.acquire_shared(name)); }

TEST_P(Interop, OurLockOnSeveralNamesKeepsItOut) { expect_peer_to_wait_for(client.acquire_all({"account:1", name})); }

TEST_P(Interop, ItsLockKeepsUsOutAndItsReleaseEndsOurWait) {
  Process peer = start_peer("hold");
  ASSERT_TRUE(peer_holds());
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
                         ::testing::Values(pottery(), pottery("Asyncio"), redis_py(), redis_py("Asyncio"),
                                           redis_py("NoExpiry"), python_redis_lock(), python_redis_lock("NoExpiry"),
                                           rslock()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::interop
