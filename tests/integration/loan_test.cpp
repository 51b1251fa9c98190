// A blocking caller that finds the client idle runs the engine on its own thread.

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include "scene.hpp"

namespace redlock::support {
namespace {

// The kernel's counts of how often the one I/O thread of this process has left the CPU.
std::string switches_of_io_thread() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream file(task.path() / "status");
    const std::string status(std::istreambuf_iterator<char>(file), {});
    if (status.starts_with("Name:\tredlock-io\n")) {
      return status.substr(status.find("voluntary_ctxt_switches"));
    }
  }
  throw std::runtime_error("there is no I/O thread");
}

class Lent : public ::testing::Test {
 protected:
  /// Acquires until one call has been served with the I/O thread asleep throughout.
  Lease acquire_alone(const LockOptions& options = {}) const {
    std::optional<Lease> lease;
    EXPECT_TRUE(eventually([&] {
      std::ignore = lease && lease->release();
      const std::string before = switches_of_io_thread();
      lease = client.acquire("book", options).value();
      return switches_of_io_thread() == before;
    }));
    return std::move(lease).value();
  }

  Nodes nodes{3};
  const Client client = nodes.open();
};

TEST_F(Lent, TheLeaseIsRenewedAndItsLossSignalledWithNoFurtherCall) {
  const Lease lease = acquire_alone({.ttl = 1500ms});
  EXPECT_TRUE(eventually([&] { return calls_of(nodes[0], "pexpire") > 0; }));
  std::ranges::for_each(nodes, &RedisServer::freeze);
  EXPECT_TRUE(is_told_of_loss(lease));
  std::ranges::for_each(nodes, &RedisServer::thaw);
}

TEST_F(Lent, ASignalHandlerThatStaysHoldsUpNoOtherCall) {
  static std::atomic<bool> stays;
  struct sigaction action{};
  action.sa_handler = [](int) {
    for (stays = true; stays;) {
      std::this_thread::yield();
    }
  };
  struct sigaction before{};
  sigaction(SIGUSR1, &action, &before);
  ASSERT_TRUE(succeeded(acquire_alone().release()));
  for (const RedisServer& node : nodes) {
    node.command({"SET", "taken", "foreign", "PX", "600000"});
  }
  std::stop_source stop;
  std::jthread waiter([&] {
    EXPECT_TRUE(succeeded(acquire_alone().release()));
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

TEST_F(Lent, ThreadsThatComeAndGoStillExcludeEachOther) {
  ASSERT_TRUE(succeeded(acquire_alone().release()));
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
