// What the harness makes of made-up cycles. Each is a caller, and the times of asking, grant, releasing and release.

#include <gtest/gtest.h>

#include <cmath>

#include "harness/ledger.hpp"
#include "harness/tail.hpp"

namespace redlock::bench {
namespace {

TEST(BenchLedger, FindsEveryGrantInsideAnotherHoldEvenIfItsReleaseFailed) {
  EXPECT_EQ(Ledger({{0, 0, 10, 20, 25}, {1, 0, 20, 30, 35}}).overlaps(), 0);
  EXPECT_EQ(Ledger({{2, 0, 50, 60, 61}, {0, 0, 10, 100, 0}, {1, 0, 20, 30, 31}}).overlaps(), 2);
}

TEST(BenchLedger, CountsGrantsAndOwnerChangesInsideTheWindowAndFailuresAnywhere) {
  const Ledger ledger({{0, 0, 5, 6, 6},
                       {1, 0, 10, 11, 11},
                       {1, 11, 12, 13, 13},
                       {0, 6, 14, 15, 15},
                       {1, 13, 20, 21, 0},
                       {0, 0, 12, 0, 0}});
  EXPECT_EQ(ledger.grants({10, 20}), 3);
  EXPECT_EQ(ledger.owner_changes({10, 20}), 2);
  EXPECT_EQ(ledger.failures(), 2);
}

TEST(BenchLedger, CountsACycleByItsShareOfTheWindow) {
  const Ledger ledger(
      {{0, 0, 1, 1, 8}, {0, 8, 9, 9, 12}, {0, 12, 13, 13, 19}, {0, 19, 20, 20, 23}, {1, 11, 12, 12, 0}});
  EXPECT_DOUBLE_EQ(ledger.cycles({10, 20}), 0.5 + 1 + 0.25);
}

TEST(BenchLedger, CountsTheWaitOfCallersThatStarveThroughoutTheWindow) {
  const Ledger ledger({{0, 1000, 2000, 2001, 2002}, {1, 0, 80'000, 80'001, 80'002}, {2, 0, 90'000, 90'001, 90'002}});
  EXPECT_EQ(ledger.median_wait_us({1000, 9000}), 80);
  EXPECT_EQ(ledger.median_wait_us({100'000, 200'000}), std::nullopt);
}

TEST(BenchLedger, TimesAHandOverFromTheCallOfRelease) {
  const Ledger ledger({{0, 0, 1000, 2000, 4000},
                       {1, 0, 9000, 10'000, 12'000},
                       {2, 0, 12'000, 13'000, 15'000},
                       {0, 0, 17'000, 18'000, 20'000}});
  EXPECT_EQ(ledger.mean_hand_over_us({10'000, 20'000}), 3);
  EXPECT_EQ(ledger.mean_hand_over_us({0, 5000}), std::nullopt);
}

// Call n is due at n microseconds, and is granted `wait_us(n)` later.
Cycles serve_calls(std::int64_t count, std::int64_t (*wait_us)(std::int64_t)) {
  Cycles cycles;
  for (std::int64_t call = 0; call < count; ++call) {
    const std::int64_t granted = 1000 * (call + wait_us(call));
    cycles.push_back({0, 1000 * call, granted, granted, granted});
  }
  return cycles;
}

Turn turn_of_calls(std::int64_t count) { return {.start = 0, .end = 1000 * count, .gap = 1000}; }

TEST(BenchTail, GivesAPercentileOnlyWithFiveCallsBeyondIt) {
  const auto rising = [](std::int64_t call) { return call + 1; };
  const Tail tail(turn_of_calls(5000), serve_calls(5000, rising));
  EXPECT_EQ(tail.percentile_us(100), 4950);
  EXPECT_EQ(tail.percentile_us(1000), 4995);
  EXPECT_EQ(tail.worst_us(), 5000);
  EXPECT_EQ(tail.failures(), 0);
  EXPECT_EQ(Tail(turn_of_calls(4999), serve_calls(4999, rising)).percentile_us(1000), std::nullopt);
}

TEST(BenchTail, CountsFailedAndUnservedCallsAsTheSlowest) {
  Cycles cycles = serve_calls(991, [](std::int64_t) -> std::int64_t { return 20; });
  cycles[0].released = 0;
  EXPECT_EQ(Tail(turn_of_calls(1000), cycles).percentile_us(100), 20);

  cycles[1].releasing = cycles[1].released = 0;
  const Tail tail(turn_of_calls(1000), cycles);
  EXPECT_EQ(tail.calls(), 1000);
  EXPECT_EQ(tail.failures(), 11);
  EXPECT_TRUE(std::isinf(tail.percentile_us(100).value_or(0)));
}

TEST(BenchTail, TellsAHangFromABacklog) {
  const auto prompt = [](std::int64_t) -> std::int64_t { return 0; };
  EXPECT_FALSE(Tail(turn_of_calls(100), serve_calls(100, prompt)).hung());
  EXPECT_TRUE(Tail(turn_of_calls(100), serve_calls(60, prompt)).hung());
  EXPECT_FALSE(Tail(turn_of_calls(100), serve_calls(60, [](std::int64_t call) { return call; })).hung());
}

}  // namespace
}  // namespace redlock::bench
