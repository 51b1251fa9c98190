// The small types that everything else is made of.

#include <gtest/gtest.h>

#include <thread>

#include "leases/lease_state.hpp"
#include "redlock/callback.hpp"
#include "redlock/stats.hpp"

namespace redlock {
namespace {

using namespace std::chrono_literals;
using core::Instant;
using core::LeaseState;

// Valid until 10 s, with a stop margin of 1 s.
void grant(LeaseState& lease) { lease.grant(Instant(10s), 1s); }

TEST(LeaseState, EndsAtTheStopMargin) {
  LeaseState lease;
  grant(lease);
  EXPECT_EQ(lease.remaining(Instant(4s)), 6s);
  EXPECT_EQ(lease.remaining(Instant(9s - 1ns)), 1s + 1ns);
  EXPECT_EQ(lease.remaining(Instant(9s)), 0s);
}

TEST(LeaseState, RenewalInTimeMovesTheEnd) {
  LeaseState lease;
  grant(lease);
  EXPECT_TRUE(lease.renew(Instant(20s)));
  EXPECT_EQ(lease.remaining(Instant(15s)), 5s);
}

TEST(LeaseState, OnceSeenToHaveEndedItStaysEnded) {
  LeaseState lease;
  grant(lease);
  ASSERT_EQ(lease.remaining(Instant(9s)), 0s);

  EXPECT_FALSE(lease.renew(Instant(20s)));
  EXPECT_EQ(lease.remaining(Instant(1s)), 0s);
  EXPECT_TRUE(lease.lose()) << "the loss has yet to be signalled";
}

TEST(LeaseState, ReleaseInTimeLeavesNoLossToSignal) {
  LeaseState lease;
  grant(lease);
  EXPECT_EQ(lease.release(Instant(1s)), LeaseState::Release::in_time);

  EXPECT_TRUE(lease.is_released());
  EXPECT_FALSE(lease.lose());
  EXPECT_FALSE(lease.renew(Instant(20s)));
  EXPECT_EQ(lease.release(Instant(1s)), LeaseState::Release::repeated);
}

TEST(LeaseState, LateReleaseIsStillALoss) {
  LeaseState lease;
  grant(lease);
  EXPECT_EQ(lease.release(Instant(9s)), LeaseState::Release::after_loss);

  EXPECT_TRUE(lease.is_released());
  EXPECT_TRUE(lease.lose());
  EXPECT_EQ(lease.release(Instant(9s)), LeaseState::Release::repeated);
}

TEST(LeaseState, RacingReleaseAndLossAgreeOnWhichCameFirst) {
  for (int race = 0; race < 200; ++race) {
    LeaseState lease;
    grant(lease);
    bool signalled = false;
    std::thread loser([&] { signalled = lease.lose(); });
    std::this_thread::yield();
    const LeaseState::Release release = lease.release(Instant(1s));
    loser.join();
    ASSERT_EQ(release, signalled ? LeaseState::Release::after_loss : LeaseState::Release::in_time);
  }
}

TEST(LeaseState, IsClaimedOnce) {
  LeaseState lease;
  grant(lease);
  EXPECT_TRUE(lease.claim());
  EXPECT_FALSE(lease.claim());
}

TEST(Callback, TakesMoveOnlyCallablesAndArguments) {
  int sum = 0;
  Callback<std::unique_ptr<int>> callback = [&sum, own = std::make_unique<int>(1)](std::unique_ptr<int> given) {
    sum = *own + *given;
  };
  Callback<std::unique_ptr<int>> moved = std::move(callback);

  moved(std::make_unique<int>(2));
  EXPECT_EQ(sum, 3);
}

TEST(Callback, ASmallOneKeepsItsStateThroughAMove) {
  int result = 0;
  Callback<> counter = [&result, count = 0]() mutable { result = ++count; };
  counter();
  Callback<> moved;
  moved = std::move(counter);

  moved();
  EXPECT_EQ(result, 2);
}

TEST(Callback, OwnsWhatItCapturedUntilItIsEmptied) {
  const auto captured = std::make_shared<int>();
  Callback<> callback = [captured] {};
  EXPECT_TRUE(callback);
  EXPECT_EQ(captured.use_count(), 2);

  callback = {};
  EXPECT_FALSE(callback);
  EXPECT_EQ(captured.use_count(), 1);
}

TEST(ErrorCode, ConvertsToAStandardOneThatIsNeverSuccess) {
  const std::vector<std::pair<Errc, std::string>> names{{Errc::busy, "busy"},
                                                        {Errc::unavailable, "unavailable"},
                                                        {Errc::cancelled, "cancelled"},
                                                        {Errc::lost, "lost"},
                                                        {Errc::invalid_argument, "invalid_argument"},
                                                        {Errc::misconfigured, "misconfigured"},
                                                        {Errc::overloaded, "overloaded"},
                                                        {Errc::closed, "closed"}};
  for (const auto& [errc, name] : names) {
    const std::error_code code = errc;
    EXPECT_TRUE(code);
    EXPECT_EQ(code, errc);
    EXPECT_EQ(code.message(), name);
    EXPECT_STREQ(code.category().name(), "redlock");
    EXPECT_NE(code, std::error_code(code.value(), std::generic_category()));
  }
  EXPECT_EQ(make_error_code(Errc::busy).category().message(99), "unknown");
}

// Metric labels and JSON output are made of these.
TEST(EnumeratorNames, NeverChange) {
  std::string names;
  for (const LossReason reason : {LossReason::expired, LossReason::taken, LossReason::max_hold, LossReason::closed}) {
    names.append(to_string(reason)).append(" ");
  }
  for (const NodeState state : {NodeState::connecting, NodeState::voting, NodeState::guarded, NodeState::behind,
                                NodeState::down, NodeState::misconfigured}) {
    names.append(to_string(state)).append(" ");
  }
  EXPECT_EQ(names, "expired taken max_hold closed connecting voting guarded behind down misconfigured ");
}

}  // namespace
}  // namespace redlock
