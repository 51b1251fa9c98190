// How many threads a flood of losses takes.

#include "runtime/loss_signals.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <memory>

namespace redlock::detail {
namespace {

/// A quick callback that notes how many of its kind were under way at once.
class QuickSignal final : public core::Task {
 public:
  void run() override {
    const std::size_t now = ++under_way_;
    for (std::size_t seen = most_at_once; seen < now && !most_at_once.compare_exchange_weak(seen, now);) {
    }
    ++fired;
    --under_way_;
  }

  std::atomic<std::size_t> fired = 0;
  std::atomic<std::size_t> most_at_once = 0;

 private:
  std::atomic<std::size_t> under_way_ = 0;
};

TEST(LossSignals, AMillionQuickOnesStartNoCrowdOfThreads) {
  const auto signal = std::make_shared<QuickSignal>();
  Tasks flood(1'000'000, signal);
  const Worker signals("signals", loss_signals());

  signals.post(flood);
  signals.queue->flush();

  EXPECT_EQ(signal->fired, 1'000'000U);
  EXPECT_LT(signal->most_at_once, 64U);
}

TEST(LossSignals, StoppingFiresThoseThatAreLeft) {
  const auto signal = std::make_shared<QuickSignal>();
  Tasks left(1000, signal);
  Worker signals("signals", loss_signals());
  EXPECT_FALSE(signals.queue->is_over());

  signals.post(left);
  signals.stop(true);

  EXPECT_EQ(signal->fired, 1000U);
  EXPECT_TRUE(signals.queue->is_over());
}

}  // namespace
}  // namespace redlock::detail
