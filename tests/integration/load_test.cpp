// More calls than the nodes or the executor can take. The chaos scenario `burst` has the cases that need a short TTL.

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "integration/scene.hpp"
#include "redlock/election.hpp"

namespace redlock::support {
namespace {

constexpr int pending_limit = 100'000;

TEST(Load, CallsPastTheWindowWaitInTheClientAndAReleasePassesThem) {
  constexpr int calls = 10'000;
  Nodes nodes(1);
  const Client client = nodes.open();
  Lease lease = hold_everywhere(client, nodes, "order");
  Monitor monitor(nodes[0]);
  std::vector<Lease> leases;
  std::atomic<int> granted = 0;

  nodes[0].freeze();
  for (int call = 0; call < calls; ++call) {
    client.async_acquire(std::to_string(call), {.ttl = 60s}, [&](Result<Lease> result) {
      leases.push_back(std::move(result).value());
      ++granted;
    });
  }
  lease.async_release({});
  ASSERT_EQ(client.stats().waiting, calls);
  nodes[0].thaw();
  ASSERT_TRUE(eventually([&] { return granted == calls; }));

  const std::vector<std::string> commands = monitor.commands();
  const auto release =
      std::ranges::find_if(commands, [](const std::string& line) { return contains(line, "EVALSHA"); });
  const auto ahead =
      std::count_if(commands.begin(), release, [](const std::string& line) { return contains(line, R"("PX")"); });
  EXPECT_GE(ahead, 128) << "that many fill the first window, since each has a record";
  EXPECT_LE(ahead, 2048) << "that many fill the largest window";
}

TEST(Load, ACallIsPendingUntilItsCallbackRunsAndARefusedOneKeepsLittleMemory) {
  const Nodes nodes(1);
  const Client client = nodes.open();
  std::promise<void> blocked;
  std::promise<void> unblock;
  client.async_wait_ready(1h, [&](const Result<void>& /*ready*/) {
    blocked.set_value();
    unblock.get_future().wait();
  });
  blocked.get_future().wait();
  std::map<Errc, int> errors;
  std::atomic<int> ended = 0;
  const auto submit = [&](const char* name) {
    for (int call = 0; call < pending_limit; ++call) {
      client.async_acquire(name, {}, [&](const Result<Lease>& result) {
        ++errors[result.error().code()];
        ++ended;
      });
    }
    // The turn that answers first may not have freed its calls yet. The second answer comes from a later turn.
    EXPECT_EQ(client.stats().waiting, 0U);
    EXPECT_EQ(client.stats().waiting, 0U);
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };

  // Calls with no name end at once, so only their callbacks are pending.
  const std::size_t at_the_limit = submit("");
  // Such a call keeps 1,400 bytes. A refused one keeps 200 if it has a turn to itself, and less if it shares one.
  // A sanitizer has a heap of its own, and then both readings are zero.
  EXPECT_LE(submit("order"), at_the_limit + (std::size_t{pending_limit} * 250));
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::overloaded, "100,000"));
  EXPECT_TRUE(failed_with(client.acquire(""), Errc::invalid_argument));
  std::stop_source stop;
  auto run =
      std::async(std::launch::async, [&] { return Election(client, "leader", {.stop = stop.get_token()}).run({}); });
  const std::uint64_t refused = client.stats().acquire_failures[Errc::overloaded];
  EXPECT_TRUE(eventually([&] { return client.stats().acquire_failures[Errc::overloaded] >= refused + 2; }));
  stop.request_stop();
  EXPECT_TRUE(succeeded(run.get())) << "a candidate stays through an overload, until it is stopped";

  unblock.set_value();
  ASSERT_TRUE(eventually([&] { return ended == 2 * pending_limit; }));
  EXPECT_EQ(errors, (std::map<Errc, int>{{Errc::invalid_argument, pending_limit}, {Errc::overloaded, pending_limit}}));
  EXPECT_TRUE(succeeded(client.acquire("order")));
}

}  // namespace
}  // namespace redlock::support
