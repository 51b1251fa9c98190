#include <deque>
#include <functional>

#include "family.hpp"
#include "support/key_events.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

/// A way to take a lock, and a way to keep it from being taken.
struct Way {
  std::string name;
  std::function<void(const Client&, const LockOptions&, Callback<Result<Lease>>)> take;
  std::function<Result<Lease>(const Client&)> obstruct;
  std::size_t names = 1;

  friend std::ostream& operator<<(std::ostream& out, const Way& way) { return out << way.name; }
};

std::vector<Way> ways() {
  using Done = Callback<Result<Lease>>;
  const auto write = [](const Client& client) { return client.acquire("book"); };
  return {
      {"exclusive",
       [](const Client& client, const LockOptions& options, Done done) {
         client.async_acquire("book", options, std::move(done));
       },
       [](const Client& client) { return client.acquire_shared("book"); }},
      {"shared",
       [](const Client& client, const LockOptions& options, Done done) {
         client.async_acquire_shared("book", options, std::move(done));
       },
       write},
      {"several",
       [](const Client& client, const LockOptions& options, Done done) {
         client.async_acquire_all({"ledger", "book", "audit"}, options, std::move(done));
       },
       write, 3},
      {"several_permits",
       [](const Client& client, const LockOptions& options, Done done) {
         client.async_acquire_permits("book", 3, 3, options, std::move(done));
       },
       [](const Client& client) { return client.acquire_permit("book", 3); }},
      {"permit",
       [](const Client& client, const LockOptions& options, Done done) {
         client.async_acquire_permit("book", 1, options, std::move(done));
       },
       [](const Client& client) { return client.acquire_permit("book", 1); }},
  };
}

class EveryKind : public Family, public ::testing::WithParamInterface<Way> {
 protected:
  EveryKind() {
    for (const RedisServer& node : nodes) {
      expiries_.emplace_back(node, "expired");
    }
  }

  Outcome<Lease> take(const LockOptions& options) {
    Outcome<Lease> outcome;
    GetParam().take(client, options, outcome.callback());
    return outcome;
  }

  Result<Lease> obstruct() { return GetParam().obstruct(other); }

  std::size_t waiter_keys() {
    std::size_t keys = 0;
    for (const RedisServer& node : nodes) {
      keys += node.command({"KEYS", "__redlock__:queue:*"}).elements.size();
      keys += node.command({"KEYS", "__redlock__:ticket:*"}).elements.size();
    }
    return keys;
  }

  [[nodiscard]] bool in_every_queue() {
    // Each node has the ticket, and a queue for each name.
    return eventually([&] { return waiter_keys() == (1 + GetParam().names) * nodes.size(); });
  }

  /// Keys that were left to expire would go in three seconds too, so this asks the nodes how they went.
  void expect_no_trace_of_the_waiter() {
    EXPECT_TRUE(eventually([&] { return waiter_keys() == 0; }));
    for (KeyEvents& expired : expiries_) {
      for (const std::string& key : expired.keys()) {
        EXPECT_FALSE(key.starts_with("__redlock__:queue:") || key.starts_with("__redlock__:ticket:")) << key;
      }
    }
    EXPECT_EQ(client.stats().waiting, 0);
  }

 private:
  std::deque<KeyEvents> expiries_;
};

INSTANTIATE_TEST_SUITE_P(, EveryKind, ::testing::ValuesIn(ways()), ::testing::PrintToStringParamName());

TEST_P(EveryKind, IsBusyThenWaitsThenLeavesNothing) {
  auto obstacle = obstruct();
  EXPECT_TRUE(failed_with(take({}).get(), Errc::busy));
  Outcome<Lease> outcome = take({.wait = forever});
  ASSERT_TRUE(in_every_queue());
  EXPECT_TRUE(succeeded(obstacle->release()));
  auto lease = outcome.get();
  ASSERT_TRUE(succeeded(lease));
  EXPECT_TRUE(failed_with(obstruct(), Errc::busy));
  EXPECT_TRUE(succeeded(lease->release()));
  EXPECT_TRUE(nothing_left());
}

TEST_P(EveryKind, IsRenewedPastItsTtlAndHearsOfItsLoss) {
  const auto lease = take({.ttl = 2s}).get();
  ASSERT_TRUE(succeeded(lease));
  ASSERT_TRUE(eventually([&] { return client.stats().renewals >= 4; }));
  EXPECT_TRUE(lease->valid());
  EXPECT_TRUE(failed_with(obstruct(), Errc::busy));
  EXPECT_TRUE(wipe_until(lease->lost()));
  EXPECT_FALSE(lease->valid());
  EXPECT_EQ(client.stats().losses[LossReason::taken], 1);
}

TEST_P(EveryKind, LeavesNothingWhenCancelled) {
  const auto obstacle = obstruct();
  std::stop_source stop;
  Outcome<Lease> outcome = take({.wait = forever, .stop = stop.get_token()});
  ASSERT_TRUE(in_every_queue());
  stop.request_stop();
  EXPECT_TRUE(failed_with(outcome.get(), Errc::cancelled));
  expect_no_trace_of_the_waiter();
}

TEST_P(EveryKind, LeavesNothingWhenItsWaitEnds) {
  const auto obstacle = obstruct();
  EXPECT_TRUE(failed_with(take({.wait = 50ms}).get(), Errc::busy));
  expect_no_trace_of_the_waiter();
}

using Kinds = Family;

std::vector<std::string> numbered_names(int count) {
  std::vector<std::string> names;
  while (std::ssize(names) < count) {
    names.push_back("account:" + std::to_string(names.size()));
  }
  return names;
}

TEST_F(Kinds, BadInputIsRefusedWithItsCause) {
  EXPECT_TRUE(failed_with(client.acquire_all({}), Errc::invalid_argument, "0 names"));
  EXPECT_TRUE(failed_with(client.acquire_all(numbered_names(1001)), Errc::invalid_argument, "1001 names"));
  EXPECT_TRUE(failed_with(client.acquire_all({"book", ""}), Errc::invalid_argument, "empty"));
  for (const int permits : {-1, 0, 1001}) {
    EXPECT_TRUE(failed_with(client.acquire_permit("pool", permits), Errc::invalid_argument, "permits"));
  }
  EXPECT_TRUE(failed_with(client.acquire_shared("book", {.fenced = true}), Errc::invalid_argument, "fenced"));
  EXPECT_TRUE(failed_with(client.acquire_permit("pool", 2, {.fenced = true}), Errc::invalid_argument, "fenced"));
  EXPECT_EQ(nodes[0].command({"DBSIZE"}).integer, 0);
}

TEST_F(Kinds, TheLimitsThemselvesAreAllowed) {
  EXPECT_TRUE(succeeded(client.acquire_all(numbered_names(1000), {.fenced = true})));
  EXPECT_TRUE(succeeded(client.acquire_permit("pool", 1000)));
}

TEST_F(Kinds, AWaiterForSeveralNamesHoldsNoneOfThem) {
  const auto held = other.acquire("savings");
  client.async_acquire_all({"checking", "savings", "checking"}, {.wait = forever}, {});
  ASSERT_TRUE(queued("savings", 1));
  EXPECT_TRUE(succeeded(other.acquire("checking", {.wait = 30s})));
  client.close();
}

TEST_F(Kinds, TheLargestNumberOfPermitsIsTheLimit) {
  std::vector<Result<Lease>> leases;
  for (const int permits : {2, 2, 3}) {
    EXPECT_TRUE(succeeded(leases.emplace_back(client.acquire_permit("pool", permits))));
  }
  EXPECT_TRUE(failed_with(other.acquire_permit("pool", 3), Errc::busy));
  EXPECT_TRUE(succeeded(leases.back()->release()));
  EXPECT_TRUE(failed_with(other.acquire_permit("pool", 2), Errc::busy));
  EXPECT_TRUE(succeeded(other.acquire("pool")));
}

TEST_F(Kinds, AReaderThatTriesToUpgradeWaitsForItself) {
  const auto reading = client.acquire_shared("book");
  EXPECT_TRUE(failed_with(client.acquire("book", {.wait = 20ms}), Errc::busy));
  EXPECT_TRUE(reading->valid());
}

}  // namespace
}  // namespace redlock::support
