#include "adapters/adapter.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <future>
#include <thread>

namespace redlock::bench {
namespace {

// It grants its holder whenever `acquire` returns.
class ScriptedLock final : public Lock {
 public:
  ScriptedLock(std::function<void()> acquire, bool grants_rival)
      : acquire_(std::move(acquire)), grants_rival_(grants_rival) {}

  bool acquire() override {
    acquire_();
    return true;
  }

  bool try_acquire() override { return grants_rival_; }
  bool release() override { return true; }

 private:
  std::function<void()> acquire_;
  bool grants_rival_;
};

// Plays one turn with one caller, and calls `after_report` while the adapter still runs.
Cycles play_one_turn(const Turn& turn, const std::function<void()>& acquire,
                     const std::function<void()>& after_report) {
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  const Job job{.callers = 1, .hold = std::chrono::microseconds(1), .channel = Channel(ends[1])};
  const std::jthread adapter(
      [&] { run_threads(job, [&](const std::string&) { return std::make_unique<ScriptedLock>(acquire, false); }); });
  const Channel harness(ends[0]);
  EXPECT_TRUE(harness.receive_report());
  harness.send_turn(turn);
  const std::optional<Cycles> report = harness.receive_report();
  after_report();
  EXPECT_TRUE(report);
  return report.value_or(Cycles());
}

TEST(BenchAdapter, MakesEveryCallOfAnOpenLoopAndDatesItFromWhenItWasDue) {
  const std::int64_t start = now();
  const Turn turn{.start = start, .end = start + 25, .gap = 10, .deadline = start + 60'000'000'000};
  std::vector<std::int64_t> due;
  for (const Cycle& cycle : play_one_turn(turn, [] {}, [] {})) {
    due.push_back(cycle.asked - start);
  }
  EXPECT_EQ(due, (std::vector<std::int64_t>{0, 10, 20}));
}

TEST(BenchAdapter, ReportsAtTheDeadlineAlthoughACallerHangs) {
  std::promise<void> thaw;
  const std::future<void> thawed = thaw.get_future();
  const Turn turn{.start = now(), .end = now(), .deadline = now()};
  EXPECT_TRUE(play_one_turn(turn, [&] { thawed.wait(); }, [&] { thaw.set_value(); }).empty());
}

TEST(BenchDeathTest, ALockThatGrantsARivalEndsTheRun) {
  const auto open = [](const std::string&) { return std::make_unique<ScriptedLock>([] {}, true); };
  EXPECT_DEATH(run_threads({.callers = 1}, open), "did not exclude");
}

}  // namespace
}  // namespace redlock::bench
