#include <limits>
#include <numeric>

#include "family.hpp"
#include "redlock/inspect.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

using Payloads = Family;

std::string every_byte() {
  std::string bytes(1024, '\0');
  std::iota(bytes.begin(), bytes.end(), '\0');
  return bytes;
}

TEST_F(Payloads, OfAnyBytesComeBackForEveryKindAndGoWithTheLease) {
  const LockOptions options{.payload = every_byte()};
  std::vector<Lease> leases;
  leases.push_back(client.acquire("one", options).value());
  leases.push_back(client.acquire_all({"all:a", "all:b"}, options).value());
  leases.push_back(client.acquire_shared("read", options).value());
  leases.push_back(client.acquire_permits("pool", 2, 2, options).value());
  const std::vector<LockReport> reports = list_locks(other, "").value();
  EXPECT_EQ(reports.size(), 5);
  for (const LockReport& report : reports) {
    EXPECT_EQ(report.holders.at(0).payload, every_byte()) << report.name;
    EXPECT_EQ(inspect(other, report.name).value().holders.back().payload, every_byte()) << report.name;
  }
  EXPECT_EQ(Election(other, "one").leader().value().value().payload, every_byte());
  EXPECT_EQ(nodes[0].command({"GET", "one"}).text, leases[0].token());
  leases.clear();
  EXPECT_TRUE(nothing_left());
}

TEST_F(Payloads, EachReaderHasItsOwn) {
  const auto first = client.acquire_shared("page", {.payload = "first"});
  const auto second = client.acquire_shared("page");
  for (const LockReport report = inspect(other, "page").value(); const Holder& holder : report.holders) {
    EXPECT_EQ(holder.payload, holder.token == first->token() ? "first" : "");
  }
}

TEST_F(Payloads, ARenewalExtendsItAndPutsItBackOnANodeThatLostIt) {
  Lease lease = client.acquire("job", {.ttl = 20s, .payload = "here"}).value();
  const std::string key = "__redlock__:payload:" + lease.token();
  ASSERT_TRUE(eventually([&] { return nodes.count_key(key) == nodes.size(); }));
  nodes[0].command({"FLUSHALL"});
  ASSERT_TRUE(succeeded(lease.extend(60s)));
  ASSERT_TRUE(succeeded(lease.extend(1s)));
  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(eventually([&] { return node.command({"PTTL", key}).integer > 20'000; }));
  }
}

TEST_F(Payloads, AReleaseByTokenTakesItAndAllPermits) {
  const auto lease = client.acquire_permits("pool", 3, 4, {.auto_renew = false, .payload = "stuck"});
  ASSERT_TRUE(eventually([&] { return nodes.count_key("__redlock__:payload:" + lease->token()) == nodes.size(); }));
  EXPECT_TRUE(succeeded(release_token(other, "pool", lease->token())));
  EXPECT_TRUE(nothing_left());
}

TEST_F(Payloads, BadInputIsRefusedWithItsCauseAndNothingIsStored) {
  const std::string too_long(1025, 'x');
  EXPECT_TRUE(failed_with(client.acquire("job", {.payload = too_long}), Errc::invalid_argument, "payload has 1025"));
  EXPECT_TRUE(failed_with(client.acquire("job", {.context = too_long}), Errc::invalid_argument, "context has 1025"));
  EXPECT_TRUE(failed_with(client.acquire("job", {.outage_wait = -1ms}), Errc::invalid_argument, "outage_wait"));
  for (const int count : {-1, 0, 4, std::numeric_limits<int>::max()}) {
    EXPECT_TRUE(failed_with(client.acquire_permits("pool", count, 3), Errc::invalid_argument, "from 1 to 3"));
  }
  for (const RedisServer& node : nodes) {
    EXPECT_EQ(node.count_lock_keys(), 0);
  }
}

}  // namespace
}  // namespace redlock::support
