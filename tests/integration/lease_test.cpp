// Keeping a lease, losing it and giving it back.

#include <algorithm>
#include <csignal>
#include <ctime>

#include "integration/scene.hpp"
#include "support/key_events.hpp"

namespace redlock::support {
namespace {

bool is_renewed(const Client& client, std::uint64_t times) {
  const std::uint64_t before = client.stats().renewals;
  return eventually([&] { return client.stats().renewals >= before + times; });
}

TEST(Renewal, KeepsALeasePastItsTtlWithOneRoundEveryThird) {
  const Nodes nodes;
  const Client client = nodes.open();
  const auto start = Clock::now();
  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 1500ms});

  ASSERT_TRUE(is_renewed(client, 4));

  EXPECT_GE(Clock::now() - start, 4 * 480ms);
  EXPECT_TRUE(lease.valid());
  EXPECT_FALSE(lease.lost().stop_requested());
  EXPECT_TRUE(failed_with(nodes.open().acquire("order"), Errc::busy));
}

TEST(Renewal, SurvivesARollingRestart) {
  Nodes nodes(3);
  const Client client = nodes.open();
  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 1500ms});
  for (RedisServer& node : nodes) {
    node.restart();
    ASSERT_TRUE(eventually([&] { return node.command({"GET", "order"}).text == lease.token(); }));
  }
  EXPECT_TRUE(lease.valid());
}

TEST(Renewal, FailedRoundIsTriedAgain) {
  Nodes nodes(1);
  const Client client = nodes.open();
  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 4s});

  nodes[0].command({"ACL", "SETUSER", "default", "-evalsha"});
  ASSERT_TRUE(eventually([&] { return client.stats().renewal_failures > 0; }));
  nodes[0].command({"ACL", "SETUSER", "default", "+evalsha"});

  EXPECT_TRUE(eventually([&] { return client.stats().renewals > 0; }));
  EXPECT_TRUE(lease.valid());
}

TEST(Renewal, StopsAtMaxHoldSoHungWorkFreesTheName) {
  Nodes nodes;
  const Client client = nodes.open();
  const auto start = Clock::now();
  const Lease hung = hold_everywhere(client, nodes, "order", {.ttl = 1s, .max_hold = 3s});

  ASSERT_TRUE(is_told_of_loss(hung));
  EXPECT_GE(Clock::now() - start, 3s);
  EXPECT_EQ(client.stats().losses[LossReason::max_hold], 1);
  const std::uint64_t renewals = client.stats().renewals;
  EXPECT_LE(nodes[0].command({"PTTL", "order"}).integer, 1000);

  EXPECT_TRUE(succeeded(nodes.open().acquire("order", {.wait = 30s})));
  EXPECT_EQ(client.stats().renewals, renewals);
}

TEST(Extend, LengthensButNeverShortens) {
  Nodes nodes(1);
  Lease lease = hold_everywhere(nodes.open(), nodes, "order", {.ttl = 10s, .auto_renew = false});

  for (const auto ttl : {60s, 1s}) {
    EXPECT_TRUE(succeeded(lease.extend(ttl)));
    EXPECT_GT(lease.remaining(), 30s);
    EXPECT_GT(nodes[0].command({"PTTL", "order"}).integer, 30'000);
  }
}

TEST(Extend, RefusesABadTtlAndKeepsTheLease) {
  const Nodes nodes(1);
  Lease lease = hold_everywhere(nodes.open(), nodes, "order");
  for (const auto ttl : {0ms, -1ms, 60'001ms, forever}) {
    EXPECT_TRUE(failed_with(lease.extend(ttl), Errc::invalid_argument, "ttl"));
  }
  EXPECT_TRUE(lease.valid());
  EXPECT_EQ(nodes.count_key("order"), 1);
}

TEST(Extend, DoesNotLiftMaxHold) {
  const Nodes nodes(1);
  Lease lease = hold_everywhere(nodes.open(), nodes, "order", {.ttl = 10s, .max_hold = 20s, .stop_margin = 1s});
  EXPECT_TRUE(succeeded(lease.extend(60s)));
  EXPECT_LE(lease.remaining(), 21s);
}

TEST(Extend, WithoutAQuorumTheOldValidityStands) {
  Nodes nodes(3);
  Lease lease = hold_everywhere(nodes.open(), nodes, "order", {.ttl = 30s});
  nodes[0].kill();
  nodes[1].kill();

  EXPECT_TRUE(failed_with(lease.extend(60s), Errc::unavailable));
  EXPECT_TRUE(lease.valid());
  EXPECT_LT(lease.remaining(), 30s);
}

TEST(Extend, FindsThatAQuorumBelongsToAnother) {
  Nodes nodes;
  Lease lease = hold_everywhere(nodes.open(), nodes, "order");
  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].command({"SET", "order", "theirs"});
  }
  Outcome<void> extended;
  lease.async_extend(60s, extended.callback());

  EXPECT_TRUE(failed_with(extended.get(), Errc::lost));
  EXPECT_FALSE(lease.valid());
  EXPECT_TRUE(is_told_of_loss(lease));
  EXPECT_EQ(nodes[0].command({"PTTL", "order"}).integer, -1);
}

TEST(Loss, CutOffHolderIsToldBeforeAnotherIsGranted) {
  Nodes nodes;
  Links links(nodes);
  const Client cut_off = open_ready(options_for(links.addresses(), short_timeout));
  const Client other = nodes.open();
  const Lease lease = hold_everywhere(cut_off, nodes, "order", {.ttl = 2s, .wait = 30s, .stop_margin = 800ms});
  std::promise<long long> key_life_when_told;
  const std::stop_callback on_loss(lease.lost(),
                                   [&] { key_life_when_told.set_value(nodes[0].command({"PTTL", "order"}).integer); });

  for (std::size_t node = 0; node < 3; ++node) {
    links[node].cut();
  }
  EXPECT_TRUE(succeeded(other.acquire("order", {.wait = 30s})));

  ASSERT_TRUE(lease.lost().stop_requested());
  EXPECT_FALSE(lease.valid());
  const long long margin = key_life_when_told.get_future().get();
  EXPECT_GT(margin, 100) << "the holder had no time to stop";
  EXPECT_LT(margin, 2000);
}

// Freezes a holder until another has had its lock, and checks that it knows. Returns whether it then set the key again.
bool frozen_holder_retakes_the_key() {
  Nodes nodes;
  Options options = nodes.options();
  options.max_ttl = 1s;
  LockUser holder({"hold"}, options);
  EXPECT_TRUE(holder.says("held"));

  holder.process.freeze();
  EXPECT_TRUE(ends_up_on(nodes, "order", 0));
  EXPECT_TRUE(succeeded(hold_everywhere(nodes.open(), nodes, "order").release()));
  EXPECT_TRUE(ends_up_on(nodes, "order", 0));
  KeyEvents sets(nodes[0], "set");
  holder.process.signal(SIGUSR1);
  holder.process.thaw();

  EXPECT_TRUE(contains(holder.last_words(), "valid=0 lost=1 extend=lost release=lost"));
  return std::ranges::count(sets.keys(), "order") > 0;
}

// A freeze can fall between the making of a renewal and its write, and that renewal then takes the vacant key as any
// delayed one would. That is rare, but a holder that renewed after it woke would take the key in every try.
TEST(Loss, FrozenHolderKnowsAtOnceAndDoesNotRetakeTheKey) {
  EXPECT_FALSE(frozen_holder_retakes_the_key() && frozen_holder_retakes_the_key() && frozen_holder_retakes_the_key());
}

TEST(Loss, StepsOfTheHoldersClockChangeNothing) {
  Nodes nodes(3);
  const WallClock clock;
  Options options = nodes.options();
  options.max_ttl = 2s;
  LockUser holder({"hold"}, options, clock.environment());
  ASSERT_TRUE(holder.says("held"));

  for (const auto shift : {1h, -1h}) {
    clock.set_ahead(shift);
    const long long renewals = calls_of(nodes[0], "pexpire");
    ASSERT_TRUE(eventually([&] { return calls_of(nodes[0], "pexpire") >= renewals + 2; }));
  }
  holder.process.signal(SIGUSR1);

  const std::string words = holder.last_words();
  ASSERT_TRUE(contains(words, "valid=1 lost=0 extend=ok release=ok clock="));
  EXPECT_LT(std::stoll(words.substr(words.rfind('=') + 1)), std::time(nullptr) - 3000) << "its clock was not moved";
}

TEST(Loss, StepOfTheNodesClocksIsFoundByTheNextRenewal) {
  const WallClock clock;
  const Nodes nodes(5, {.environment = clock.environment()});
  const Client client = nodes.open();
  Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 2s});

  clock.set_ahead(1h);

  ASSERT_TRUE(is_told_of_loss(lease));
  EXPECT_EQ(client.stats().losses[LossReason::taken], 1);
  EXPECT_TRUE(failed_with(lease.release(), Errc::lost));
}

TEST(Loss, StopCallbackMayReleaseTheLease) {
  const Nodes nodes(1);
  Lease lease = hold_everywhere(nodes.open(), nodes, "order", {.ttl = 60s, .max_hold = 1s});
  std::promise<Result<void>> released;
  const std::stop_callback on_loss(lease.lost(), [&] { released.set_value(lease.release()); });

  EXPECT_TRUE(failed_with(released.get_future().get(), Errc::lost));
  EXPECT_TRUE(ends_up_on(nodes, "order", 0));
}

TEST(Release, EndsTheLeaseOnceAndFiresNoLoss) {
  const Nodes nodes(3);
  const Client client = nodes.open();
  Lease lease = hold_everywhere(client, nodes, "order");

  EXPECT_TRUE(succeeded(lease.release()));

  EXPECT_FALSE(lease.valid());
  EXPECT_EQ(lease.remaining(), 0ms);
  EXPECT_TRUE(failed_with(lease.release(), Errc::lost));
  EXPECT_TRUE(failed_with(lease.extend(10s), Errc::lost));
  client.close();
  EXPECT_FALSE(lease.lost().stop_requested());
}

TEST(Release, OfAnExpiredLeaseLeavesTheNextHoldersKey) {
  Nodes nodes;
  const Client client = nodes.open();
  auto expired = client.acquire("order", {.ttl = 500ms, .wait = forever, .auto_renew = false});
  ASSERT_TRUE(succeeded(expired));
  ASSERT_TRUE(is_told_of_loss(*expired));
  ASSERT_TRUE(ends_up_on(nodes, "order", 0));
  const Lease next = hold_everywhere(nodes.open(), nodes, "order");
  // Of the scripts that run meanwhile, only a release calls MGET.
  const long long releases = calls_of(nodes[0], "mget");

  EXPECT_TRUE(failed_with(expired->release(), Errc::lost));

  client.close();
  EXPECT_LE(calls_of(nodes[0], "mget"), releases + 1) << "the release was tried again";
  for (const RedisServer& node : nodes) {
    EXPECT_EQ(node.command({"GET", "order"}).text, next.token());
  }
}

TEST(Release, MovingALeaseMovesTheDuty) {
  const Nodes nodes(1);
  const Client client = nodes.open();
  Lease first = hold_everywhere(client, nodes, "first");
  Lease second = hold_everywhere(client, nodes, "second");

  first = std::move(second);

  EXPECT_TRUE(ends_up_on(nodes, "first", 0));
  // NOLINTBEGIN(bugprone-use-after-move): what a moved-from lease does is part of the contract.
  EXPECT_FALSE(second.valid());
  EXPECT_EQ(second.name(), "");
  EXPECT_TRUE(failed_with(second.release(), Errc::lost));
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(first.name(), "second");
  EXPECT_TRUE(succeeded(first.release()));
}

TEST(Release, LeaseDroppedAtOnceIsNeverRenewed) {
  Nodes nodes;
  const Client client = nodes.open();
  for (int i = 0; i < 1000; ++i) {
    ASSERT_TRUE(succeeded(client.acquire("order", {.ttl = 1s, .wait = 30s})));
  }
  ASSERT_TRUE(eventually([&] { return client.stats().held == 0; }));
  const std::uint64_t renewals = client.stats().renewals;

  // Any renewal that was still planned would have been sent by the time this lease has expired.
  const auto timer = client.acquire("timer", {.ttl = 1s, .wait = 30s, .auto_renew = false});
  ASSERT_TRUE(succeeded(timer));
  ASSERT_TRUE(is_told_of_loss(*timer));

  EXPECT_EQ(client.stats().renewals, renewals);
  EXPECT_TRUE(end_up_empty(nodes));
}

TEST(Release, WhileCutOffLeavesTheKeysToExpire) {
  Nodes nodes;
  Links links(nodes);
  const Client client = open_ready(options_for(links.addresses(), short_timeout));
  Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 2s, .wait = 30s});
  for (Proxy& link : links) {
    link.cut();
  }

  EXPECT_TRUE(failed_with(lease.release(), Errc::unavailable));
  const std::uint64_t renewals = client.stats().renewals;
  for (Proxy& link : links) {
    link.reset_connections();
    link.heal();
  }

  EXPECT_TRUE(ends_up_on(nodes, "order", 0));
  EXPECT_EQ(client.stats().renewals, renewals);
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 30s})));
}

}  // namespace
}  // namespace redlock::support
