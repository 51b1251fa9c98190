// What a service that hands locks over, follows a leader or fails fast does on `FakeNodes`.

#include <stdexcept>

#include "manual_executor.hpp"
#include "redlock/inspect.hpp"
#include "redlock/redlock.hpp"
#include "redlock/testing.hpp"
#include "support/matchers.hpp"
#include "support/outcome.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using Log = std::vector<std::string>;

class FakeServices : public ::testing::Test {
 protected:
  Log log;
  testing::FakeNodes nodes;
  const Client client = nodes.open();
  const Client other = nodes.open();
  std::stop_source stop;
};

TEST_F(FakeServices, AHandleCarriesALeaseToAnotherClient) {
  const std::string handle = client.acquire("order:7", {.fenced = true}).value().detach().value();
  // The handle travels in a message, a file or a variable.
  const Result<Lease> lease = other.adopt(handle);
  ASSERT_TRUE(succeeded(lease));
  EXPECT_TRUE(lease->fence());
}

TEST_F(FakeServices, AHandleLastsOneTtlFromItsLastRenewal) {
  const std::string handle = client.acquire("job", {.ttl = 10s}).value().detach().value();
  nodes.advance(9s);
  EXPECT_EQ(other.renew(handle).value(), 9898ms);
  nodes.advance(10s);
  EXPECT_TRUE(nodes.is_held("job"));
  nodes.advance(1ms);
  EXPECT_TRUE(failed_with(other.adopt(handle), Errc::lost));
}

TEST_F(FakeServices, ARenewalThatWaitsForTheExecutorGivesWhatIsLeftThen) {
  const std::string handle = client.acquire("job", {.ttl = 10s}).value().detach().value();
  ManualExecutor executor;
  const Client slow = nodes.open({.executor = executor.executor()});
  Outcome<std::chrono::milliseconds> late;
  slow.async_renew(handle, {}, late.callback());
  nodes.advance(9s);
  executor.run();
  EXPECT_EQ(late.get().value(), 898ms);
  Outcome<std::chrono::milliseconds> too_late;
  slow.async_renew(handle, {}, too_late.callback());
  nodes.advance(10s);
  executor.run();
  EXPECT_TRUE(failed_with(too_late.get(), Errc::unavailable));
}

TEST_F(FakeServices, ALostOrMovedFromLeaseIsNotHandedOver) {
  Lease lease = client.acquire("job").value();
  nodes.force_loss("job");
  EXPECT_TRUE(failed_with(lease.downgrade(), Errc::lost));
  const Lease taken = std::move(lease);
  Outcome<std::string> detached;
  Outcome<Lease> downgraded;
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_TRUE(failed_with(lease.detach(), Errc::lost));
  EXPECT_TRUE(failed_with(lease.downgrade(), Errc::lost));
  lease.async_detach(detached.callback());
  lease.async_downgrade(downgraded.callback());
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_TRUE(failed_with(detached.get(), Errc::lost));
  EXPECT_TRUE(failed_with(downgraded.get(), Errc::lost));
  EXPECT_FALSE(nodes.is_held("job"));
}

TEST_F(FakeServices, AHolderThatLosesItsNameLosesItsHandleToo) {
  const std::string handle = client.acquire("job").value().detach().value();
  nodes.hold("job");
  EXPECT_TRUE(failed_with(other.adopt(handle), Errc::lost));
}

TEST_F(FakeServices, OutageWaitCountsFromWhenTheNodesGo) {
  nodes.hold("job");
  Outcome<Lease> outcome;
  client.async_acquire("job", {.wait = 30s, .outage_wait = 200ms}, outcome.callback());
  nodes.advance(20s);
  for (std::size_t node = 0; node < 3; ++node) {
    nodes.take_down(node);
  }
  nodes.advance(199ms);
  EXPECT_FALSE(outcome.arrived());
  nodes.advance(1ms);
  ASSERT_TRUE(outcome.arrived());
  EXPECT_TRUE(failed_with(outcome.get(), Errc::unavailable, "outage_wait"));
}

TEST_F(FakeServices, AFollowerHearsWithNoTimePassingAndOutlivesAThrow) {
  Election(other, "leader", {.stop = stop.get_token()})
      .async_watch(
          [&](const std::optional<Leader>& leader) {
            log.push_back(leader ? leader->payload : "none");
            throw std::runtime_error("careless");
          },
          {});
  for (const char* address : {"a:1", "b:2"}) {
    nodes.advance(0ms);
    const auto term = Election(client, "leader", {.payload = address}).campaign();
    nodes.advance(0ms);
  }
  nodes.advance(0ms);
  EXPECT_EQ(log, Log({"none", "a:1", "none", "b:2", "none"}));
  EXPECT_EQ(nodes.elapsed(), 0ms);
  stop.request_stop();
  nodes.advance(0ms);
}

TEST_F(FakeServices, ABlockingWatchEndsFromItsOwnCallback) {
  nodes.hold("job", 5s);
  EXPECT_TRUE(failed_with(watch_lock(client, "job", 1001, stop.get_token(), {}), Errc::invalid_argument, "permits"));
  EXPECT_TRUE(succeeded(watch_lock(client, "job", 0, stop.get_token(), [&](const LockReport& report) {
    log.emplace_back(to_string(report.state));
    if (report.holders.empty()) {
      stop.request_stop();
    }
  })));
  EXPECT_EQ(log, Log({"held", "free"}));
}

TEST_F(FakeServices, AStoppedTermStillHoldsTheLockAndHearsOfALoss) {
  const Term term = Election(client, "leader", {.stop = stop.get_token()}).campaign().value();
  stop.request_stop();
  nodes.advance(10min);
  EXPECT_TRUE(term.ended().stop_requested());
  EXPECT_FALSE(term.lost().stop_requested());
  EXPECT_TRUE(nodes.is_held("leader"));
  nodes.force_loss("leader");
  EXPECT_TRUE(term.lost().stop_requested());
}

TEST_F(FakeServices, ALossIsKnownByTheTimeItEndsATerm) {
  const Term term = Election(client, "leader").campaign().value();
  bool was_lost = false;
  const std::stop_callback on_end(term.ended(), [&] { was_lost = term.lost().stop_requested(); });
  nodes.force_loss("leader");
  EXPECT_TRUE(was_lost);
}

}  // namespace
}  // namespace redlock::support
