// Locks at the stated limits, where one command takes several scripts, and one report several pages.

#include <unistd.h>

#include <algorithm>
#include <latch>
#include <numeric>
#include <set>

#include "family.hpp"
#include "redlock/inspect.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Limits : public Family {
 protected:
  /// Makes that many calls at once. All must be granted.
  template <class Call>
  static std::vector<Lease> all_at_once(int count, Call call) {
    std::vector<Lease> leases;
    std::latch ended(count);
    for (int left = count; left > 0; --left) {
      call([&](Result<Lease> lease) {
        EXPECT_TRUE(succeeded(lease));
        if (lease) {
          leases.push_back(std::move(*lease));
        }
        ended.count_down();
      });
    }
    ended.wait();
    return leases;
  }
};

TEST_F(Limits, AThousandNamesAreTakenAllOrNone) {
  std::vector<std::string> names(1000);
  std::ranges::generate(names, [number = 1000]() mutable { return std::to_string(number++); });
  auto one = other.acquire("1500");
  const Result<Lease> refused = client.acquire_all(names);
  ASSERT_TRUE(failed_with(refused, Errc::busy, R"("1500" is busy)"));
  EXPECT_EQ(refused.error().holder().value().token, one->token());
  EXPECT_TRUE(eventually([&] { return nodes.count_key("1000") + nodes.count_key("1999") == 0; }));

  auto all = on_another_thread([&] { return client.acquire_all(names, {.wait = 60s, .fenced = true}); });
  ASSERT_TRUE(queued("1500", 1));
  ASSERT_TRUE(succeeded(one->release()));
  Result<Lease> adopted = other.adopt(all.get().value().detach().value());
  ASSERT_TRUE(succeeded(adopted));
  EXPECT_TRUE(failed_with(client.acquire("1999"), Errc::busy));
  EXPECT_TRUE(succeeded(adopted->extend(40s)));
  EXPECT_TRUE(succeeded(adopted->release()));
  EXPECT_TRUE(nothing_left());
}

TEST_F(Limits, SingleTriesShareOutALargeSemaphoreAndKnowTheirPermits) {
  std::vector<Lease> leases = all_at_once(50, [&](auto done) { client.async_acquire_permit("pool", 1000, {}, done); });
  leases.push_back(other.acquire_permits("pool", 950, 1000, {.wait = 60s}).value());
  std::multiset<int> held;
  for (const Lease& lease : leases) {
    held.insert(lease.permits().begin(), lease.permits().end());
  }
  std::vector<int> all(1000);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(std::ranges::equal(held, all));
  EXPECT_TRUE(client.acquire("plain")->permits().empty());

  EXPECT_TRUE(failed_with(client.acquire_permit("pool", 1000), Errc::busy, "Of its permits, "));
  const LockReport report = inspect(client, "pool").value();
  EXPECT_EQ(std::ranges::count_if(report.holders, [](const Holder& each) { return each.nodes >= 3; }), 1000);
  const std::vector<int> freed = leases.front().permits();
  ASSERT_TRUE(succeeded(leases.front().release()));
  EXPECT_EQ(other.acquire_permit("pool", 1000, {.wait = 60s}).value().permits(), freed);
}

TEST_F(Limits, EveryOneOfManyReadersIsShownAndCanBeFreed) {
  const std::vector<Lease> readers =
      all_at_once(600, [&](auto done) { client.async_acquire_shared("page", {.wait = 60s}, done); });
  EXPECT_EQ(inspect(other, "page").value().holders.size(), 600U);
  EXPECT_TRUE(failed_with(other.acquire("page"), Errc::busy, " readers, longest by "));
  ASSERT_TRUE(succeeded(release_token(other, "page", readers.back().token())));
  EXPECT_EQ(inspect(other, "page").value().holders.size(), 599U);
}

TEST_F(Limits, BusySaysWhoHoldsALockButNotWhatAStrangersKeyHolds) {
  const auto lease = other.acquire("order", {.ttl = 60s, .payload = "job 7"});
  for (const LockOptions& options : {LockOptions{}, LockOptions{.fenced = true}, LockOptions{.wait = 1ms}}) {
    const Holder holder = client.acquire("order", options).error().holder().value();
    EXPECT_EQ(holder.token, lease->token());
    EXPECT_EQ(holder.owner.value().pid, getpid());
    EXPECT_EQ(holder.payload, "job 7");
    EXPECT_GT(holder.time_left, 20s);
  }
  on_every_node({"SET", "session", "secret", "EX", "900"});
  const Result<Lease> refused = client.acquire("session");
  ASSERT_TRUE(failed_with(refused, Errc::busy, "held by another library or program"));
  EXPECT_EQ(refused.error().message().find("secret"), std::string::npos);
}

TEST(FloorsOfLongNames, AreBoundedInBytesAndStillRefuseAnOldFence) {
  Nodes nodes(1);
  const Client client = nodes.open();
  const auto names_from = [](int first) {
    std::vector<std::string> names(1000);
    std::ranges::generate(names,
                          [number = first]() mutable { return std::to_string(number++) + std::string(4090, 'x'); });
    return names;
  };
  const std::int64_t first = client.acquire_all(names_from(0), {.fenced = true})->fence().value();
  for (int start = 1000; start < 4000; start += 1000) {
    ASSERT_TRUE(succeeded(client.acquire_all(names_from(start), {.fenced = true})));
  }
  EXPECT_LE(nodes[0].command({"ZCARD", "__redlock__:floors"}).integer * 4092, 8 << 20);
  EXPECT_GE(std::stoll(nodes[0].command({"ZSCORE", "__redlock__:floors", ""}).text), first);
}

}  // namespace
}  // namespace redlock::support
