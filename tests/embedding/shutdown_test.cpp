#include <atomic>
#include <thread>

#include "redlock/inspect.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

TEST(Shutdown, CloseReturnsOnlyOnceASlowExecutorHasItsWork) {
  const Nodes nodes(1);
  std::atomic<int> handed_over = 0;
  Options options = nodes.options();
  options.executor = [&](const std::function<void()>& /*task*/) {
    std::this_thread::sleep_for(50ms);
    ++handed_over;
  };
  const Client client = open_ready(options);
  const auto held = client.acquire("order");
  ASSERT_TRUE(succeeded(held));
  client.async_acquire("order", {.wait = forever}, [](const Result<Lease>& /*lease*/) {});

  client.close();
  EXPECT_EQ(handed_over, 1);
}

TEST(Shutdown, AReleaseInOneLossSignalDoesNotHoldUpTheNext) {
  Nodes nodes(1);
  const Client client = nodes.open();
  auto first = client.acquire("first", {.ttl = 60s, .max_hold = 1s});
  auto second = client.acquire("second", {.ttl = 60s, .max_hold = 2s});
  ASSERT_TRUE(succeeded(first));
  ASSERT_TRUE(succeeded(second));
  const std::stop_callback release(first->lost(), [&] { EXPECT_TRUE(failed_with(first->release(), Errc::lost)); });
  nodes[0].freeze();

  EXPECT_TRUE(eventually([&] { return second->lost().stop_requested(); }));
  nodes[0].thaw();
}

TEST(Shutdown, AnInspectionNeedsNoCallback) {
  const Nodes nodes(1);
  const Client client = nodes.open();
  const auto lease = client.acquire("order");
  ASSERT_TRUE(succeeded(lease));

  async_release_token(client, "order", lease->token(), 0ms, {});
  EXPECT_TRUE(eventually([&] { return nodes.count_key("order") == 0; }));
}

}  // namespace
}  // namespace redlock::support
