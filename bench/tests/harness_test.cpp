#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "harness/rounds.hpp"
#include "support/process.hpp"

namespace redlock::bench {
namespace {

using ::testing::IsSubstring;

// It adds its letter to `order` in each slice. "!" then fails.
class LetterEntrant final : public Entrant {
 public:
  LetterEntrant(char letter, std::string& order) : letter_(letter), order_(order) {}

  Figures measure() override {
    order_ += letter_;
    return letter_ == '!' ? throw std::runtime_error("two\nlines") : Figures();
  }

  std::vector<pid_t> processes() const override { return {}; }

 private:
  char letter_;
  std::string& order_;
};

std::string order_of_slices(const std::string& letters, int rounds, Log& log) {
  std::string order;
  Entrants entrants;
  for (const char letter : letters) {
    entrants.emplace_back(std::string(1, letter), std::make_unique<LetterEntrant>(letter, order));
  }
  run_rounds(std::move(entrants), rounds, log);
  return order;
}

TEST(BenchRounds, ReverseAndRotateTheOrder) {
  std::ostringstream out;
  Log log(out);
  EXPECT_EQ(order_of_slices("abc", 5, log), "abccbabcaacbcab");
  EXPECT_FALSE(log.has_errors());
}

TEST(BenchRounds, GoOnWithoutAnEntrantThatFailed) {
  std::ostringstream out;
  Log log(out);
  EXPECT_EQ(order_of_slices("a!c", 2, log), "a!cca");
  EXPECT_TRUE(log.has_errors());
  EXPECT_PRED_FORMAT2(IsSubstring, "\n! error two lines\n", out.str());
}

std::string bench_output(const std::string& workload, const std::string& contenders) {
  const support::Finished run = support::run({REDLOCK_BENCH_PROGRAM, workload, contenders, "--rounds=2",
                                              "--slice-seconds=0.05", "--tail-seconds=1", "--hold-seconds=0.1"});
  EXPECT_EQ(run.status, 0) << run.output;
  return run.output;
}

// The floor stops at any reply that it does not expect, so this also shows that its commands work. The library is
// ready in time only if the servers are out of the restart guard.
TEST(BenchProgram, MeasuresTheFloorAndTheLibraryOnRealServers) {
  const std::string output = bench_output("async", "floor,floor-fenced,floor-classic,ours");
  EXPECT_EQ(std::ranges::count(output, '\n'), 8) << output;
  EXPECT_PRED_FORMAT2(IsSubstring, "cycles_per_s=", output);
}

TEST(BenchProgram, MeasuresContentionBehindProxies) {
  EXPECT_PRED_FORMAT2(IsSubstring, "round_trip_us=", bench_output("handover4", "ours-fenced"));
}

TEST(BenchProgram, MeasuresAnOpenLoopWithAFrozenNode) {
  EXPECT_PRED_FORMAT2(IsSubstring, "failed_calls=", bench_output("fault50", "ours"));
}

TEST(BenchProgram, MeasuresANodeAndAnIdleClient) {
  EXPECT_PRED_FORMAT2(IsSubstring, "ceiling_per_s=", bench_output("batched", "fenced"));
  EXPECT_PRED_FORMAT2(IsSubstring, "client_core_percent=", bench_output("idle", "ours"));
}

TEST(BenchProgram, RefusesWhatItCannotRead) {
  for (const auto& [contender, flag, cause] :
       {std::tuple{"ours", "--slice-seconds=soon", "'soon' is not a positive number"},
        {"ours", "--rounds=1.5", "'1.5' is not a whole number"},
        {"theirs", "--rounds=1", "there is no 'theirs'"}}) {
    const support::Finished run = support::run({REDLOCK_BENCH_PROGRAM, "single", contender, flag});
    EXPECT_EQ(run.status, 1);
    EXPECT_PRED_FORMAT2(IsSubstring, cause, run.output);
  }
}

}  // namespace
}  // namespace redlock::bench
