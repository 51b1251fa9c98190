// How to test code that takes locks, with no Redis.

#include <gtest/gtest.h>

#include <functional>
#include <redlock/testing.hpp>

using namespace std::chrono_literals;

namespace {

void charge_at_once() {}

// The code under test.
std::string check_out(const redlock::Client& client, const std::function<void()>& charge_card = charge_at_once) {
  const auto lease = client.acquire("cart:7", {.wait = 1min});
  if (!lease) {
    return lease.error().code() == redlock::Errc::busy ? "try later" : "outage";
  }
  charge_card();
  return lease->valid() ? "paid" : "needs review";
}

TEST(Checkout, GivesUpAfterAMinute) {
  redlock::testing::FakeNodes nodes;
  nodes.hold("cart:7");
  EXPECT_EQ(check_out(nodes.open()), "try later");  // Returns at once.
  EXPECT_EQ(nodes.elapsed(), 1min);
}

TEST(Checkout, NoticesALostLock) {
  redlock::testing::FakeNodes nodes;
  EXPECT_EQ(check_out(nodes.open(), [&] { nodes.force_loss("cart:7"); }), "needs review");
}

TEST(Checkout, OutlastsASlowBank) {
  redlock::testing::FakeNodes nodes;
  EXPECT_EQ(check_out(nodes.open(), [&] { nodes.advance(5min); }), "paid");
  EXPECT_FALSE(nodes.is_held("cart:7"));
}

TEST(Checkout, ReportsAnOutage) {
  redlock::testing::FakeNodes nodes(1);
  nodes.take_down(0);
  EXPECT_EQ(check_out(nodes.open()), "outage");
}

}  // namespace
