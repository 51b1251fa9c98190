#include <algorithm>
#include <cctype>

#include "family.hpp"
#include "redlock/inspect.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class HandOver : public Family {
 protected:
  std::string detached(const LockOptions& options = {.fenced = true}) const {
    return client.acquire("order", options).value().detach().value();
  }

  std::string holder_of(const std::string& name) const { return inspect(other, name).value().holders.at(0).token; }
};

TEST_F(HandOver, KeepsTheNamesTheFenceTheTtlAndThePayloadAndSwapsTheToken) {
  const std::string odd_name("b\0:\n 3:", 7);
  Lease lease = client.acquire_all({odd_name, "a"}, {.ttl = 50s, .fenced = true, .payload = "4:a b"}).value();
  const std::string handle = lease.detach().value();
  EXPECT_FALSE(lease.valid());
  EXPECT_FALSE(lease.lost().stop_requested());
  EXPECT_TRUE(failed_with(lease.release(), Errc::lost));
  EXPECT_TRUE(failed_with(lease.detach(), Errc::lost));
  client.close();
  EXPECT_TRUE(failed_with(other.acquire(odd_name), Errc::busy));

  Lease adopted = other.adopt(handle).value();
  EXPECT_EQ(adopted.name(), "a");
  EXPECT_EQ(adopted.fence(), lease.fence());
  EXPECT_NE(adopted.token(), lease.token());
  EXPECT_GT(adopted.remaining(), 30s);
  const Holder holder = inspect(other, odd_name).value().holders.at(0);
  EXPECT_EQ(holder.token, adopted.token());
  EXPECT_EQ(holder.payload, "4:a b");
  EXPECT_TRUE(succeeded(adopted.extend(55s)));
  EXPECT_TRUE(succeeded(adopted.release()));
  EXPECT_TRUE(nothing_left());
  EXPECT_GT(other.acquire("a", {.fenced = true}).value().fence(), lease.fence());
}

TEST_F(HandOver, WorksForReadersAndPermits) {
  const auto staying = client.acquire_shared("page");
  Lease reader = other.adopt(client.acquire_shared("page").value().detach().value()).value();
  EXPECT_EQ(inspect(other, "page").value().holders.size(), 2);
  EXPECT_TRUE(succeeded(reader.release()));

  Lease permits = other.adopt(client.acquire_permits("pool", 2, 3).value().detach().value()).value();
  EXPECT_TRUE(failed_with(client.acquire_permits("pool", 2, 3), Errc::busy));
  EXPECT_TRUE(succeeded(permits.release()));
  EXPECT_TRUE(succeeded(client.acquire_permits("pool", 3, 3, {.wait = 60s})));
}

TEST_F(HandOver, OfRacingAdoptersAtMostOneWinsAndAWaiterNeverComesFirst) {
  const Client third = nodes.open();
  int wins = 0;
  for (int round = 0; round < 50; ++round) {
    const std::string handle = detached({.wait = 60s, .fenced = true});
    Outcome<Lease> waiter;
    client.async_acquire("order", {.wait = 60s}, waiter.callback());
    auto theirs = on_another_thread([&] { return third.adopt(handle); });
    const Result<Lease> ours = other.adopt(handle);
    const Result<Lease> rival = theirs.get();
    ASSERT_FALSE(ours && rival);
    EXPECT_TRUE(failed_with(ours ? rival : ours, Errc::lost, "has been used"));
    if (ours || rival) {
      ++wins;
      EXPECT_FALSE(waiter.arrived());
    }
  }
  EXPECT_GT(wins, 0);
}

TEST_F(HandOver, ADamagedHandleIsRefusedAndChangesNothing) {
  const std::string handle = detached();
  const std::string token = holder_of("order");
  for (std::size_t at = 0; at < handle.size(); ++at) {
    std::string altered = handle;
    altered[at] = altered[at] == '0' ? '1' : '0';
    const char* const cause = at < 9 ? "no handle" : "cut or altered";
    ASSERT_TRUE(failed_with(other.adopt(altered), Errc::invalid_argument, cause)) << at;
    ASSERT_TRUE(failed_with(other.renew(handle.substr(0, at)), Errc::invalid_argument, cause)) << at;
  }
  for (const std::string& bad : {handle + "00", handle + "z", handle + std::string(1, '\0'), handle + handle, token,
                                 "redlock1-" + std::string(9 << 20, '0')}) {
    EXPECT_TRUE(failed_with(other.adopt(bad), Errc::invalid_argument));
  }
  EXPECT_TRUE(failed_with(other.adopt(handle, {.ttl = 2h}), Errc::invalid_argument, "max_ttl"));
  EXPECT_EQ(holder_of("order"), token);

  std::string pasted = "  " + handle + "\r\n";
  std::ranges::transform(pasted, pasted.begin(), [](unsigned char c) { return std::toupper(c); });
  EXPECT_TRUE(succeeded(other.adopt(pasted, {.fenced = true})));
}

TEST_F(HandOver, AnAdopterThatNeedsAFenceRefusesAHandleWithNone) {
  const std::string handle = detached({});
  EXPECT_TRUE(failed_with(other.adopt(handle, {.fenced = true}), Errc::invalid_argument, "no fence"));
  EXPECT_TRUE(succeeded(other.adopt(handle)));
}

TEST_F(HandOver, AnExpiredHandleIsLostAndLeavesTheNextHolderAlone) {
  const std::string handle = detached({.ttl = 1s});
  const Lease next = other.acquire("order", {.wait = 60s}).value();
  EXPECT_TRUE(failed_with(client.adopt(handle), Errc::lost, "expired"));
  EXPECT_TRUE(failed_with(client.renew(handle), Errc::lost, "expired"));
  EXPECT_EQ(holder_of("order"), next.token());
}

TEST_F(HandOver, AHandleIsRenewedFromAnyClientAndNeverShortened) {
  const std::string handle = detached({.ttl = 20s, .payload = "step 1"});
  EXPECT_GT(other.renew(handle, {.ttl = 60s}).value(), 30s);
  EXPECT_LE(client.renew(handle).value(), 20s);
  const Holder holder = inspect(other, "order").value().holders.at(0);
  EXPECT_GT(holder.time_left, 30s);
  EXPECT_EQ(holder.payload, "step 1");
  EXPECT_TRUE(succeeded(other.adopt(handle).value().release()));
  EXPECT_TRUE(failed_with(other.renew(handle), Errc::lost));
  EXPECT_TRUE(nothing_left());
}

TEST_F(HandOver, ADowngradedWriterSharesWithReadersAndKeepsWritersOut) {
  Lease writing = client.acquire("page", {.fenced = true}).value();
  auto reader = on_another_thread([&] { return other.acquire_shared("page", {.wait = 60s}); });
  ASSERT_TRUE(queued("page", 1));
  Lease reading = writing.downgrade().value();
  EXPECT_FALSE(writing.valid());
  EXPECT_FALSE(reading.fence());
  EXPECT_TRUE(succeeded(reader.get().value().release()));
  EXPECT_TRUE(failed_with(other.acquire("page"), Errc::busy));

  EXPECT_TRUE(failed_with(reading.downgrade(), Errc::invalid_argument, "only a writer"));
  EXPECT_TRUE(succeeded(reading.extend(40s)));
  EXPECT_TRUE(succeeded(reading.release()));
  EXPECT_TRUE(nothing_left());
}

TEST_F(HandOver, ADowngradeOfSeveralNamesReadsThemAll) {
  Lease reading = client.acquire_all({"a", "b"}).value().downgrade().value();
  for (const char* name : {"a", "b"}) {
    EXPECT_TRUE(succeeded(other.acquire_shared(name)));
    EXPECT_TRUE(failed_with(other.acquire(name), Errc::busy));
  }
  EXPECT_TRUE(succeeded(reading.release()));
  EXPECT_TRUE(nothing_left());
}

TEST_F(HandOver, SurvivesTheLossOfTheScriptsAndOfAMinority) {
  Lease lease = client.acquire("order").value();
  on_every_node({"SCRIPT", "FLUSH"});
  nodes[0].kill();
  const std::string handle = lease.detach().value();
  nodes[1].kill();
  EXPECT_TRUE(succeeded(other.adopt(handle)));
}

TEST_F(HandOver, AHandleOutlastsAnOutageInWhichNothingCouldBeSent) {
  const std::string handle = detached();
  Options unreachable = nodes.options();
  unreachable.nodes = {nodes[0].address(), nodes[1].address()};
  Nodes gone(3);
  for (RedisServer& node : gone) {
    unreachable.nodes.push_back(node.address());
    node.kill();
  }
  EXPECT_TRUE(failed_with(Client::open(unreachable).value().adopt(handle), Errc::unavailable));
  EXPECT_TRUE(succeeded(other.adopt(handle)));
}

}  // namespace
}  // namespace redlock::support
