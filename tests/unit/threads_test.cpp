// The two ways in which a blocking caller meets the I/O thread.

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <fstream>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "leases/lease_state.hpp"
#include "runtime/blocked_caller.hpp"
#include "runtime/inbox.hpp"
#include "runtime/loan.hpp"
#include "support/eventually.hpp"

namespace redlock::detail {
namespace {

using namespace std::chrono_literals;
using support::eventually;

class StillTransport final : public Transport {
 public:
  core::Instant now() const override {
    was_asked_for_time = true;
    holds_back_time.wait(true);
    return {};
  }
  core::Duration wall_time() const override { return {}; }
  void interrupt() override { ++interrupts; }
  void wait(core::Engine& /*engine*/) override {}
  void carry_out(core::Engine& /*engine*/, const core::Turn& /*turn*/) override {}
  void stop() override {}

  std::atomic<int> interrupts = 0;
  std::atomic<bool> holds_back_time = false;
  mutable std::atomic<bool> was_asked_for_time = false;
};

/// A thread that puts one call in the inbox.
class Putter {
 public:
  explicit Putter(Inbox& inbox)
      : thread_([this, &inbox] {
          std::shared_ptr<core::Call> call;
          id_ = gettid();
          has_put_ = inbox.put(call, Inbox::Entry::at_once);
        }) {}

  bool has_put() const { return has_put_; }

  bool is_blocked() const {
    std::string status;
    std::getline(std::ifstream("/proc/self/task/" + std::to_string(id_) + "/stat"), status);
    return status.find(") S ") != std::string::npos;
  }

 private:
  std::atomic<pid_t> id_ = 0;
  std::atomic<bool> has_put_ = false;
  std::jthread thread_;
};

class Loans : public ::testing::Test {
 protected:
  static constexpr core::Instant far_off{1h};

  /// Returns once this thread has borrowed the engine.
  void borrow(core::Instant end = far_off) {
    io_thread = std::async(std::launch::async, [this, end] {
      while (!loan.offer({end})) {
      }
    });
    EXPECT_TRUE(eventually([&] { return loan.borrow(); }));
  }

  StillTransport transport;
  Loan loan{transport};
  std::future<void> io_thread;  ///< Ready once that thread has the engine again.
};

TEST_F(Loans, OneCallerAtATimeHasTheEngineUntilARecall) {
  EXPECT_FALSE(loan.borrow());
  borrow();
  EXPECT_FALSE(loan.borrow());
  loan.give_back(core::Idle{far_off});
  EXPECT_TRUE(loan.borrow());
  loan.give_back(core::Idle{far_off});
  loan.recall();
  EXPECT_FALSE(loan.borrow());
}

TEST_F(Loans, ARecallWaitsForTheBorrower) {
  borrow();
  loan.recall();
  EXPECT_TRUE(loan.is_recalled());
  EXPECT_EQ(io_thread.wait_for(0s), std::future_status::timeout);
  loan.give_back(core::Idle{far_off});
  io_thread.wait();
  EXPECT_EQ(transport.interrupts, 1);
}

TEST_F(Loans, NobodyBorrowsWhileALeaseIsHeld) {
  core::LeaseState lease;
  lease.grant(far_off, 0ms);
  borrow();
  loan.give_back(core::Idle{far_off, &lease});
  EXPECT_FALSE(loan.borrow());
  lease.release({});
  EXPECT_TRUE(loan.borrow());
  loan.give_back(std::nullopt);
}

TEST_F(Loans, NothingIsOfferedWhileTheInboxMayHaveACall) {
  loan.recall();
  EXPECT_FALSE(loan.offer({far_off}));
}

// Otherwise the second thread could go on to borrow the engine, and pass its own call.
TEST_F(Loans, NoThreadLeavesTheInboxBeforeTheLoanIsRecalled) {
  Inbox inbox(transport, loan);
  // An offer reads the clock under the loan's lock, so this holds up the recall.
  transport.holds_back_time = true;
  io_thread = std::async(std::launch::async, [this] { loan.offer({far_off}); });
  EXPECT_TRUE(eventually([&] { return transport.was_asked_for_time.load(); }));
  const Putter first(inbox);
  EXPECT_TRUE(eventually([&] { return first.is_blocked(); }));
  const Putter second(inbox);
  EXPECT_TRUE(eventually([&] { return second.has_put() || second.is_blocked(); }));
  EXPECT_FALSE(second.has_put());

  transport.holds_back_time = false;
  transport.holds_back_time.notify_all();
  EXPECT_TRUE(eventually([&] { return first.has_put() && second.has_put(); }));
  EXPECT_FALSE(loan.borrow());
}

TEST_F(Loans, ADeadlineInsideTheLoanEndsIt) {
  borrow();
  loan.give_back(core::Idle{far_off - 1ns});
  EXPECT_FALSE(loan.borrow());
}

TEST_F(Loans, ABorrowerIsRecalledWhenTheTimeIsUp) {
  borrow(core::Instant(5ms));
  EXPECT_TRUE(eventually([&] { return loan.is_recalled(); }));
  loan.give_back(core::Idle{far_off});
  EXPECT_FALSE(loan.borrow());
}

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
