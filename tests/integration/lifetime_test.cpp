// A client's end, its limits, and its process's children.

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <optional>

#include "integration/scene.hpp"
#include "support/fork.hpp"

namespace redlock::support {
namespace {

TEST(Close, FailsPendingCallsAndLosesLeasesButLeavesTheirKeys) {
  const Nodes nodes(3);
  const Client client = nodes.open();
  Lease lease = hold_everywhere(client, nodes, "order");
  auto waiter = start_acquire(client, "order", {.wait = forever});

  client.close();

  EXPECT_TRUE(lease.lost().stop_requested());
  EXPECT_FALSE(lease.valid());
  EXPECT_TRUE(failed_with(waiter.get(), Errc::closed));
  EXPECT_TRUE(failed_with(lease.release(), Errc::closed));
  EXPECT_EQ(nodes.count_key("order"), 3);
  EXPECT_EQ(client.stats().losses[LossReason::closed], 1);
}

TEST(Close, IsFinalAndMayBeRepeated) {
  Nodes nodes(1);
  const Client client = nodes.open();
  client.close();
  client.close();

  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::closed));
  EXPECT_TRUE(failed_with(start_acquire(client, "order").get(), Errc::closed));
  EXPECT_TRUE(failed_with(client.wait_ready(forever), Errc::closed));
  EXPECT_TRUE(eventually([&] { return info_number(nodes[0], "connected_clients:") == 1; }));
}

TEST(Close, DroppingTheLastHandleFlushesReleases) {
  Nodes nodes(1);
  Links links(nodes);
  {
    const Client client = open_ready(options_for(links.addresses()));
    std::vector<Lease> leases;
    leases.reserve(100);
    for (int i = 0; i < 100; ++i) {
      leases.push_back(client.acquire(std::to_string(i)).value());
    }
    links[0].delay(100ms);
  }
  EXPECT_EQ(nodes[0].count_lock_keys(), 0);
}

TEST(Close, GivesUpOnFrozenNodesAtTheTimeout) {
  Nodes nodes(1);
  const Client client = open_ready(options_for(nodes.addresses(), short_timeout));
  Lease lease = hold_everywhere(client, nodes, "order", {.wait = 30s});
  nodes[0].freeze();
  Outcome<void> outcome;
  lease.async_release(outcome.callback());

  client.close();

  EXPECT_TRUE(failed_with(outcome.get(), Errc::unavailable));
}

TEST(Close, LeaseKeepsItsClientAlive) {
  const Nodes nodes(1);
  auto lease = nodes.open().acquire("order");
  ASSERT_TRUE(succeeded(lease));
  EXPECT_TRUE(succeeded(lease->extend(60s)));
  EXPECT_TRUE(succeeded(lease->release()));
}

TEST(Close, CallbackMayDropTheLastHandle) {
  const Nodes nodes(1);
  std::promise<void> ours_is_dropped;
  std::promise<void> all_dropped;
  auto done = all_dropped.get_future();
  {
    const Client client = nodes.open();
    client.async_acquire("order", {},
                         [copy = std::optional(client), go_on = ours_is_dropped.get_future(),
                          dropped = std::move(all_dropped)](Result<Lease> lease) mutable {
                           go_on.wait();
                           EXPECT_TRUE(succeeded(lease));
                           copy.reset();
                           lease = tl::unexpected(Error(Errc::lost, ""));
                           dropped.set_value();
                         });
  }
  ours_is_dropped.set_value();
  done.wait();
  EXPECT_EQ(nodes.count_key("order"), 0);
}

TEST(Close, LeavesNoDescriptorOpen) {
  const Nodes nodes(3);
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = descriptors();
  for (int i = 0; i < 10; ++i) {
    EXPECT_TRUE(succeeded(nodes.open().acquire(std::to_string(i))));
  }
  EXPECT_EQ(descriptors(), before);
}

TEST(Overload, CallPastTheLimitIsRefusedButAReleaseIsNot) {
  constexpr int limit = 100'000;
  Nodes nodes(1);
  nodes[0].command({"SET", "taken", "theirs"});
  std::atomic<int> closed = 0;
  const Client client = nodes.open();
  Lease lease = hold_everywhere(client, nodes, "order");
  const auto queue_up = [&] {
    client.async_acquire("taken", {.wait = forever}, [&](const Result<Lease>& result) {
      closed += !result && result.error().code() == Errc::closed ? 1 : 0;
    });
  };
  for (int i = 1; i < limit; ++i) {
    queue_up();
  }
  EXPECT_TRUE(failed_with(client.acquire("taken"), Errc::busy));
  queue_up();

  EXPECT_TRUE(failed_with(client.acquire("free"), Errc::overloaded, "100,000"));
  EXPECT_EQ(client.stats().waiting, limit);
  EXPECT_TRUE(succeeded(lease.release()));

  client.close();
  EXPECT_TRUE(eventually([&] { return closed == limit; }));
}

TEST(Child, InheritsNoDescriptor) {
  const Nodes nodes(3);
  const auto inherited = [] { return run({"ls", "/proc/self/fd"}).output; };
  const std::string before = inherited();

  const Lease lease = hold_everywhere(nodes.open(), nodes, "order");

  EXPECT_EQ(inherited(), before);
}

TEST(Child, CanNeitherUseNorHarmItsParentsClient) {
  const Nodes nodes(3);
  std::optional<Client> client = nodes.open();
  std::optional<Lease> lease = hold_everywhere(*client, nodes, "order");

  EXPECT_TRUE(passes_in_a_forked_child([&] {
    EXPECT_FALSE(lease->valid());
    EXPECT_TRUE(failed_with(client->acquire("another order"), Errc::closed, "fork"));
    EXPECT_TRUE(failed_with(client->wait_ready(forever), Errc::closed));
    EXPECT_EQ(client->stats().held, 0);
    client->close();
    lease.reset();
    client.reset();
  }));

  EXPECT_EQ(nodes.count_key("order"), 3);
  EXPECT_TRUE(succeeded(lease->extend(60s)));
  EXPECT_TRUE(succeeded(client->acquire("another order")));
}

TEST(Child, MayOpenAClientOfItsOwn) {
  if (!threads_work_after_fork) {
    GTEST_SKIP() << "ThreadSanitizer cannot start a thread after the fork of a process that has several";
  }
  const Nodes nodes(3);
  const Client parents = nodes.open();
  const Lease lease = hold_everywhere(parents, nodes, "order");

  EXPECT_TRUE(passes_in_a_forked_child([&] {
    EXPECT_TRUE(failed_with(start_acquire(parents, "order").get(), Errc::closed));
    const Client own = nodes.open();
    EXPECT_TRUE(failed_with(own.acquire("order"), Errc::busy));
    EXPECT_TRUE(succeeded(own.acquire("another order")));
  }));
}

}  // namespace
}  // namespace redlock::support
