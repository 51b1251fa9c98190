#include <array>
#include <future>
#include <mutex>
#include <thread>

#include "redlock/inspect.hpp"
#include "redlock/redlock.hpp"
#include "redlock/testing.hpp"
#include "support/matchers.hpp"
#include "support/outcome.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using testing::FakeNodes;

class TestDouble : public ::testing::Test {
 protected:
  FakeNodes nodes;
  const Client client = nodes.open();
  const Client other = nodes.open();
};

TEST_F(TestDouble, CallsTakeEffectInTheOrderInWhichTheyWereMade) {
  std::int64_t last_fence = 0;
  for (int round = 0; round < 200; ++round) {
    const auto lease = (round % 2 == 0 ? client : other).acquire("book", {.fenced = true});
    ASSERT_TRUE(succeeded(lease));
    EXPECT_LT(std::exchange(last_fence, *lease->fence()), *lease->fence());
  }
}

TEST_F(TestDouble, AHeldNameIsBusyUntilItsRelease) {
  nodes.hold("book");
  EXPECT_TRUE(nodes.is_held("book"));
  EXPECT_TRUE(failed_with(client.acquire("book"), Errc::busy));
  Outcome<Lease> outcome;
  client.async_acquire("book", {.wait = forever}, outcome.callback());
  nodes.advance(10s);
  EXPECT_FALSE(outcome.arrived());
  nodes.release("book");
  ASSERT_TRUE(outcome.arrived());
  const auto lease = outcome.get();
  nodes.release("book");
  EXPECT_TRUE(nodes.is_held("book"));
  nodes.hold("book");
  EXPECT_TRUE(lease->lost().stop_requested());
  EXPECT_TRUE(nodes.is_held("book"));
}

TEST_F(TestDouble, ABlockingWaitMovesTheClock) {
  nodes.hold("book", 15min);
  EXPECT_TRUE(failed_with(client.acquire("book", {.wait = 10min}), Errc::busy));
  EXPECT_EQ(nodes.elapsed(), 10min);
  EXPECT_TRUE(succeeded(client.acquire("book", {.wait = forever})));
  EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(nodes.elapsed()), 15min);
}

TEST_F(TestDouble, SoDoesABlockingWaitInACallback) {
  nodes.hold("book");
  Outcome<Lease> outcome;
  client.async_acquire("ledger", {}, [&, done = outcome.callback()](const Result<Lease>&) mutable {
    done(client.acquire("book", {.wait = 10min}));
  });
  EXPECT_TRUE(failed_with(outcome.get(), Errc::busy));
  EXPECT_FALSE(Mutex(client, "book").try_lock_for(10min));
}

TEST_F(TestDouble, WaitersAreServedInOrder) {
  nodes.hold("book");
  std::string order;
  std::vector<Client> waiters;
  for (const char name : std::string("abcdef")) {
    waiters.emplace_back(nodes.open()).async_acquire("book", {.wait = 1s}, [&, name](const Result<Lease>& lease) {
      order += lease ? name : '!';
    });
  }
  nodes.release("book");
  EXPECT_EQ(order, "abcdef");
}

TEST_F(TestDouble, ThreadsWaitForEachOtherAtTheRealPace) {
  Mutex mutex(client, "book", {.wait = 60s});
  int sum = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&] {
        for (int j = 0; j < 25; ++j) {
          const std::scoped_lock lock(mutex);
          ++sum;
        }
      });
    }
  }
  EXPECT_EQ(sum, 100);
  nodes.hold("book");
  const auto began = std::chrono::steady_clock::now();
  EXPECT_FALSE(std::async(std::launch::async, [&] { return mutex.try_lock_for(50ms); }).get());
  EXPECT_GE(std::chrono::steady_clock::now() - began, 45ms);
}

TEST_F(TestDouble, TimeRenewsOneLeaseAndEndsAnother) {
  const auto renewed = client.acquire("book", {.ttl = 10s});
  const auto fixed = client.acquire("ledger", {.ttl = 10s, .auto_renew = false});
  // The TTL, less 102 ms for drift and a stop margin of 1 s.
  nodes.advance(8897ms);
  EXPECT_TRUE(fixed->valid());
  nodes.advance(1ms);
  EXPECT_TRUE(fixed->lost().stop_requested());
  EXPECT_TRUE(nodes.is_held("ledger"));
  nodes.advance(1h);
  EXPECT_FALSE(nodes.is_held("ledger"));
  EXPECT_TRUE(renewed->valid());
  EXPECT_TRUE(succeeded(client.acquire("ledger", {.fenced = true})));
}

TEST_F(TestDouble, AMinorityDownCostsNothingAndAMajorityCostsTheLease) {
  const auto lease = client.acquire("book");
  nodes.take_down(0);
  nodes.take_down(1);
  nodes.advance(5min);
  EXPECT_TRUE(lease->valid());
  nodes.take_down(2);
  EXPECT_EQ(client.stats().nodes[2].state, NodeState::down);
  EXPECT_TRUE(failed_with(other.acquire("ledger"), Errc::unavailable));
  EXPECT_TRUE(failed_with(nodes.open().wait_ready(1min), Errc::unavailable));
  EXPECT_TRUE(lease->lost().stop_requested());
  nodes.bring_up(0);
  EXPECT_TRUE(succeeded(other.acquire("book", {.fenced = true})));
}

TEST_F(TestDouble, AForcedLossEndsEveryKindOfLeaseAndFreesTheName) {
  const auto bystander = client.acquire("bystander");
  std::vector<Result<Lease>> leases;
  leases.push_back(client.acquire_all({"audit", "book"}));
  leases.push_back(other.acquire_permit("book", 1));
  nodes.force_loss("book");
  leases.push_back(client.acquire_shared("book"));
  leases.push_back(other.acquire_shared("book"));
  nodes.force_loss("book");
  for (Result<Lease>& lease : leases) {
    ASSERT_TRUE(succeeded(lease));
    EXPECT_TRUE(lease->lost().stop_requested());
    EXPECT_FALSE(lease->valid());
  }
  EXPECT_FALSE(nodes.is_held("book"));
  EXPECT_TRUE(failed_with(leases.front()->release(), Errc::lost));
  EXPECT_TRUE(bystander->valid());
  nodes.force_loss("book");
  EXPECT_EQ(other.stats().losses[LossReason::expired], 2);
}

TEST_F(TestDouble, ElectionsWork) {
  const auto term = Election(client, "leader").campaign();
  EXPECT_EQ(Election(other, "leader").leader().value().value().token, term->token());
  nodes.force_loss("leader");
  EXPECT_TRUE(term->ended().stop_requested());
  EXPECT_FALSE(Election(other, "leader").leader().value());
}

TEST_F(TestDouble, InspectShowsHoldersAndWaiters) {
  const Lease lease = client.acquire("book", {.ttl = 10s}).value();
  other.async_acquire_shared("book", {.wait = forever}, {});
  nodes.take_down(4);
  nodes.advance(1s);

  const LockReport report = inspect(other, "book").value();
  EXPECT_EQ(report.state, LockState::held);
  ASSERT_EQ(report.holders.size(), 1U);
  EXPECT_EQ(report.holders[0].token, lease.token());
  EXPECT_EQ(report.holders[0].time_left, 9s);
  EXPECT_EQ(report.holders[0].nodes, 4U);
  ASSERT_EQ(report.waiters.size(), 1U);
  EXPECT_TRUE(report.waiters[0].shared);
  EXPECT_EQ(report.nodes.at(4).problem, "the test has taken it down");
  other.close();
}

TEST_F(TestDouble, EveryKindIsListedAndCanBeReleasedByItsToken) {
  const std::array leases{client.acquire("a:lock").value(), client.acquire_permit("a:pool", 3).value(),
                          client.acquire_shared("a:read").value(), client.acquire_all({"b:1", "b:2"}).value()};
  const std::array kinds{Holder::Kind::exclusive, Holder::Kind::permit, Holder::Kind::shared};
  const std::vector<LockReport> reports = list_locks(other, "a:").value();
  ASSERT_EQ(reports.size(), 3U);
  for (std::size_t i = 0; i < reports.size(); ++i) {
    EXPECT_EQ(reports[i].name, leases.at(i).name());
    EXPECT_EQ(reports[i].holders.at(0).kind, kinds.at(i));
    EXPECT_TRUE(failed_with(release_token(other, reports[i].name, "another token"), Errc::lost));
    EXPECT_TRUE(succeeded(release_token(other, reports[i].name, leases.at(i).token())));
  }
  EXPECT_TRUE(succeeded(release_token(other, "b:1", leases[3].token(), 100ms)));
  EXPECT_EQ(list_locks(other, "").value().size(), 2U);
  nodes.advance(101ms);
  EXPECT_EQ(list_locks(other, "").value().size(), 1U);
}

TEST_F(TestDouble, DiagnoseNamesTheNodeThatIsDown) {
  nodes.take_down(1);
  const Diagnosis diagnosis = diagnose(client).value();
  EXPECT_EQ(diagnosis.usable, 4U);
  EXPECT_EQ(diagnosis.nodes.at(0).clock_offset, 0us);
  EXPECT_TRUE(diagnosis.nodes.at(0).findings.empty());
  EXPECT_EQ(diagnosis.nodes.at(1).findings.size(), 1U);
}

TEST_F(TestDouble, AClientOutlivesItsNodes) { EXPECT_TRUE(succeeded(FakeNodes(1).open().acquire("book"))); }

TEST_F(TestDouble, BadArgumentsThrow) {
  EXPECT_THROW(FakeNodes(0), std::invalid_argument);
  EXPECT_THROW(FakeNodes(65), std::invalid_argument);
  EXPECT_THROW(nodes.take_down(5), std::invalid_argument);
  EXPECT_THROW(nodes.hold(""), std::invalid_argument);
  EXPECT_THROW(nodes.hold("book", 0ms), std::invalid_argument);
  EXPECT_THROW(nodes.advance(-1ms), std::invalid_argument);
  EXPECT_THROW(nodes.advance(forever), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(nodes.open({.max_ttl = 0ms})), std::invalid_argument);
}

}  // namespace
}  // namespace redlock::support
