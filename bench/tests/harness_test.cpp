#include <gtest/gtest.h>

#include "adapters/adapter.hpp"
#include "adapters/allocation_count.hpp"
#include "harness/ledger.hpp"
#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace redlock::bench {
namespace {

TEST(BenchLedger, FindsEveryGrantInsideAnotherHold) {
  EXPECT_EQ(Ledger({{0, 0, 10, 20}, {1, 0, 20, 30}}).overlaps(), 0);
  EXPECT_EQ(Ledger({{2, 0, 50, 60}, {0, 0, 10, 100}, {1, 0, 20, 30}}).overlaps(), 2);
}

TEST(BenchLedger, CountsGrantsAndOwnerChangesInsideTheWindowAndFailuresAnywhere) {
  const Ledger ledger({{0, 0, 5, 6}, {1, 0, 10, 11}, {1, 11, 12, 13}, {0, 6, 14, 15}, {1, 13, 20, 21}, {0, 0, 1, 0}});
  EXPECT_EQ(ledger.grants({10, 20}), 3);
  EXPECT_EQ(ledger.owner_changes({10, 20}), 2);
  EXPECT_EQ(ledger.failures(), 1);
}

TEST(BenchLedger, CountsTheGrantsThatPassAnEarlierCaller) {
  const Ledger ledger({{0, 5, 20, 21}, {1, 6, 22, 23}, {2, 0, 24, 25}, {3, 19, 26, 27}});
  EXPECT_EQ(ledger.out_of_turn({0, 30}, std::chrono::nanoseconds(4)), 2);
  EXPECT_EQ(ledger.out_of_turn({0, 30}, std::chrono::nanoseconds(5)), 1);
}

TEST(BenchLedger, CountsTheWaitOfACallerThatStarvesThroughoutTheWindow) {
  const Waits waits =
      Ledger({{0, 1000, 2000, 2001}, {0, 3000, 5000, 5001}, {1, 0, 90'000, 90'001}}).waits({1000, 9000});
  EXPECT_DOUBLE_EQ(waits.mean_us, 31);
  EXPECT_DOUBLE_EQ(waits.p50_us, 2);
  EXPECT_DOUBLE_EQ(waits.p99_us, 90);
}

class NoLock final : public Lock {
 public:
  bool acquire() override { return true; }
  bool try_acquire() override { return true; }
  bool release() override { return true; }
};

TEST(BenchDeathTest, ALockThatGrantsARivalEndsTheRun) {
  Job job;
  job.callers = 1;
  EXPECT_DEATH(run_threads(job, [](const std::string&) { return std::make_unique<NoLock>(); }), "did not exclude");
}

// The floor stops at any reply that it does not expect, so this also shows that its commands work.
TEST(BenchProgram, MeasuresTheFloorAndTheLibraryOnRealServers) {
  const support::Finished run = support::run({REDLOCK_BENCH_PROGRAM, "--seconds=1", "--warmup_seconds=0.01",
                                              "--benchmark_filter=^(threads/floor|hot/ours|batched/fenced)/"},
                                             {"REDLOCK_NODES="});
  EXPECT_EQ(run.status, 0) << run.output;
  EXPECT_NE(run.output.find("threads/floor"), std::string::npos) << run.output;
  EXPECT_NE(run.output.find("ceiling_per_s="), std::string::npos) << run.output;
  EXPECT_NE(run.output.find("owner_changes_per_s="), std::string::npos) << run.output;
}

std::uint64_t allocations_in(const std::string& rounds) {
  const support::TempDir dir;
  const std::string path = dir.path() + "/count";
  EXPECT_EQ(support::run({ALLOCATING_PROGRAM, rounds}, {std::string(allocations_variable) + "=" + path}).status, 0);
  return map_allocation_count(path.c_str())->load();
}

TEST(BenchAllocations, EveryWayToAllocateCountsOnce) { EXPECT_EQ(allocations_in("110") - allocations_in("10"), 700); }

TEST(BenchAllocations, AreReportedPerCycle) {
  const support::Finished run =
      support::run({REDLOCK_BENCH_PROGRAM, "--seconds=1", "--benchmark_filter=^allocations/ours/"}, {"REDLOCK_NODES="});
  EXPECT_EQ(run.status, 0) << run.output;
  EXPECT_NE(run.output.find("allocations_per_cycle="), std::string::npos) << run.output;
}

TEST(BenchProgram, RefusesALengthThatIsNotANumber) {
  const support::Finished run = support::run({REDLOCK_BENCH_PROGRAM, "--seconds=soon"});
  EXPECT_EQ(run.status, 1);
  EXPECT_NE(run.output.find("'soon' is not a positive number"), std::string::npos) << run.output;
}

}  // namespace
}  // namespace redlock::bench
