#include "runtime/blocked_caller.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <thread>

#include "support/eventually.hpp"

namespace redlock::detail {
namespace {

using namespace std::chrono_literals;
using support::eventually;

// They are all made on one thread, so they share a bit, and each wake-up reaches them all.
TEST(BlockedCallers, ReturnOnlyForTheirOwnCalls) {
  std::deque<BlockedCaller> callers(40);
  std::atomic<std::size_t> returned = 0;
  std::deque<std::jthread> threads;
  for (BlockedCaller& caller : callers) {
    threads.emplace_back([&] {
      caller.wait();
      EXPECT_TRUE(caller.has_ended());
      ++returned;
    });
  }
  for (std::size_t first = 0; first < callers.size(); first += 2) {
    EXPECT_TRUE(eventually([&] { return returned == first; }));
    BlockedCaller::Wakeups wakeups;
    wakeups.add(callers[first]);
    wakeups.add(callers[first + 1]);
  }
  EXPECT_FALSE(BlockedCaller().wait_for(1ms));
}

}  // namespace
}  // namespace redlock::detail
