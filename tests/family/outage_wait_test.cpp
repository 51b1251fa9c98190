#include <mutex>
#include <system_error>

#include "family.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

// `wait` has no end and `node_timeout` is an hour, so only `outage_wait` can end these calls.
class OutageWait : public Family, public ::testing::WithParamInterface<bool> {
 protected:
  void lose_quorum() {
    for (std::size_t node = 0; node < 3; ++node) {
      GetParam() ? nodes[node].freeze() : nodes[node].kill();
    }
  }

  // A frozen node would keep the clients from closing.
  void TearDown() override { std::ranges::for_each(nodes, &RedisServer::kill); }
};

TEST_P(OutageWait, EndsAWaitBehindAHolderWhenTheNodesGo) {
  const auto held = client.acquire("job");
  auto waiter = on_another_thread([&] { return other.acquire("job", {.wait = forever, .outage_wait = 2s}); });
  ASSERT_TRUE(queued("job", 1));
  lose_quorum();
  EXPECT_TRUE(failed_with(waiter.get(), Errc::unavailable, "outage_wait of 2000 ms"));
}

TEST_P(OutageWait, EndsACampaignAndAMutexsLock) {
  lose_quorum();
  const LockOptions options{.outage_wait = 50ms};
  EXPECT_TRUE(failed_with(Election(client, "leader", options).campaign(), Errc::unavailable));
  EXPECT_TRUE(failed_with(Election(client, "leader", options).run({}), Errc::unavailable));
  Mutex mutex(client, "job", options);
  EXPECT_THROW(mutex.lock(), std::system_error);
}

using ErrorsOnly = Family;

TEST_F(ErrorsOnly, AreAnOutageForEveryWaiterInALine) {
  on_every_node({"CONFIG", "SET", "maxmemory", "1"});
  Outcome<Lease> patient;
  client.async_acquire("job", {.wait = forever}, patient.callback());
  EXPECT_TRUE(failed_with(client.acquire("job", {.wait = forever, .outage_wait = 1s}), Errc::unavailable, "(OOM)"));
  on_every_node({"CONFIG", "SET", "maxmemory", "0"});
  EXPECT_TRUE(succeeded(patient.get()));
}

INSTANTIATE_TEST_SUITE_P(DeadThenFrozen, OutageWait, ::testing::Bool());

}  // namespace
}  // namespace redlock::support
