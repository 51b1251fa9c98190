#include <array>
#include <atomic>
#include <thread>

#include "family.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

using Fairness = Family;

TEST_F(Fairness, ATransferHasItsPlaceOnEveryNameAndBusyNamesThoseThatAreHeld) {
  const Client third = nodes.open();
  Lease held = client.acquire("b").value();
  EXPECT_TRUE(failed_with(other.acquire_all({"a", "b", "c"}), Errc::busy, R"("b" is busy)"));
  auto transfer = on_another_thread([&] { return other.acquire_all({"a", "b", "c"}, {.wait = 60s}); });
  ASSERT_TRUE(queued("a", 1) && queued("c", 1));
  EXPECT_TRUE(failed_with(third.acquire("c", {.wait = 1ms}), Errc::busy));
  auto later = on_another_thread([&] { return third.acquire("a", {.wait = 60s}); });
  ASSERT_TRUE(queued("a", 2));
  EXPECT_TRUE(succeeded(held.release()));
  EXPECT_TRUE(succeeded(transfer.get().value().release()));
  EXPECT_TRUE(succeeded(later.get()));
}

TEST_F(Fairness, TransfersAreServedAmidSteadyTrafficAndNoNameHasTwoHolders) {
  std::array<std::atomic<int>, 3> holders{};
  const auto work_on = [&](std::size_t name) {
    EXPECT_EQ(++holders.at(name), 1);
    std::this_thread::yield();
    --holders.at(name);
  };
  std::vector<std::jthread> traffic;
  traffic.reserve(6);
  for (std::size_t caller = 0; caller < 6; ++caller) {
    traffic.emplace_back([&, caller](const std::stop_token& stop) {
      const LockOptions options{.wait = forever, .stop = stop};
      while (const auto lease = (caller < 3 ? client : other).acquire(std::to_string(caller % 3), options)) {
        work_on(caller % 3);
      }
    });
  }
  for (int transfer = 0; transfer < 30; ++transfer) {
    const auto lease = client.acquire_all({"0", "1", "2"}, {.wait = 60s});
    ASSERT_TRUE(succeeded(lease));
    work_on(static_cast<std::size_t>(transfer % 3));
  }
}

TEST_F(Fairness, AHolderThatWantsTheOtherNameOfAWaitingTransferDoesNotDeadlock) {
  Lease outer = client.acquire("a").value();
  auto transfer = on_another_thread([&] { return other.acquire_all({"a", "b"}, {.wait = 60s}); });
  ASSERT_TRUE(queued("b", 1));
  EXPECT_TRUE(succeeded(client.acquire("b", {.wait = 60s})));
  EXPECT_TRUE(succeeded(outer.release()));
  EXPECT_TRUE(succeeded(transfer.get()));
}

TEST_F(Fairness, SeveralPermitsAreAllOrNoneAndLaterCallersWaitBehindThem) {
  Lease two = client.acquire_permits("pool", 2, 3).value();
  EXPECT_TRUE(failed_with(other.acquire_permits("pool", 2, 3), Errc::busy));
  EXPECT_TRUE(succeeded(other.acquire_permit("pool", 3, {.wait = 60s}).value().release()));
  auto all = on_another_thread([&] { return other.acquire_permits("pool", 3, 3, {.wait = 60s}); });
  ASSERT_TRUE(queued("__redlock__:permit:pool:", 1));
  EXPECT_TRUE(failed_with(client.acquire_permit("pool", 3), Errc::busy));
  EXPECT_TRUE(succeeded(two.release()));
  EXPECT_TRUE(succeeded(all.get()));
}

TEST_F(Fairness, AThousandPermitsAreOneLease) {
  Lease all = client.acquire_permits("pool", 1000, 1000).value();
  EXPECT_TRUE(failed_with(other.acquire_permit("pool", 1000), Errc::busy));
  EXPECT_TRUE(succeeded(all.extend(40s)));
  EXPECT_TRUE(succeeded(other.adopt(all.detach().value()).value().release()));
  EXPECT_TRUE(nothing_left());
}

}  // namespace
}  // namespace redlock::support
