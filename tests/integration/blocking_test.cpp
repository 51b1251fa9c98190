// Threads that make blocking calls on one client.

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "scene.hpp"

namespace redlock::support {
namespace {

class BlockingCallers : public ::testing::Test {
 protected:
  Nodes nodes{3};
  const Client client = nodes.open();
};

TEST_F(BlockingCallers, ASignalHandlerThatStaysHoldsUpNoOtherCall) {
  static std::atomic<bool> stays;
  struct sigaction action{};
  action.sa_handler = [](int) {
    for (stays = true; stays;) {
      std::this_thread::yield();
    }
  };
  struct sigaction before{};
  sigaction(SIGUSR1, &action, &before);
  for (const RedisServer& node : nodes) {
    node.command({"SET", "taken", "foreign", "PX", "600000"});
  }
  std::stop_source stop;
  std::jthread waiter([&] {
    EXPECT_TRUE(failed_with(client.acquire("taken", {.wait = forever, .stop = stop.get_token()}), Errc::cancelled));
  });
  EXPECT_TRUE(ends_up_on(nodes, "__redlock__:queue:taken", 3));
  pthread_kill(waiter.native_handle(), SIGUSR1);
  EXPECT_TRUE(eventually([] { return stays.load(); }));
  EXPECT_TRUE(succeeded(client.acquire("other")));
  stays = false;
  stop.request_stop();
  waiter.join();
  sigaction(SIGUSR1, &before, nullptr);
}

TEST_F(BlockingCallers, ThreadsThatComeAndGoStillExcludeEachOther) {
  std::atomic<int> balance = 0;
  const auto deposit = [&](int times) {
    for (int left = times; left > 0; --left) {
      auto lease = client.acquire("account", {.wait = forever});
      ASSERT_TRUE(succeeded(lease));
      balance = balance + 1;
      // Every other release is left to the destructor, which does not block.
      EXPECT_TRUE(left % 2 == 0 || succeeded(lease->release()));
    }
  };
  {
    const std::jthread steady(deposit, 300);
    for (int visit = 0; visit < 30; ++visit) {
      std::jthread(deposit, 2).join();
    }
  }
  EXPECT_EQ(balance, 360);
  EXPECT_TRUE(end_up_empty(nodes));
}

}  // namespace
}  // namespace redlock::support
