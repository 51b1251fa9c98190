// An imitation of Redisson's `RLock`: a hash under the lock's name, which expires, and has a count for its one owner.

#include <future>
#include <redlock/inspect.hpp>

#include "peers.hpp"

namespace redlock::interop {
namespace {

constexpr const char* owner = "5f1c3a52-7d0e-4b8a-9a41-0c6e2f7d9b13:42";

class Redisson : public ::testing::TestWithParam<Expiry> {
 protected:
  Client open() const {
    Options options = nodes.options();
    options.expiry = GetParam();
    return open_ready(options);
  }

  /// It takes the place of whatever the first `count` nodes have.
  void plant_hash(std::size_t count) {
    const std::string script =
        "redis.call('DEL', KEYS[1]) redis.call('HSET', KEYS[1], ARGV[1], 1) redis.call('EXPIRE', KEYS[1], 900)";
    for (std::size_t node = 0; node < count; ++node) {
      nodes[node].command({"EVAL", script, "1", name, owner});
    }
  }

  // Closing waits for the clean-ups. No `ttl` here is over a minute, so a new expiry would show.
  void expect_hash_untouched(std::size_t count) {
    client.close();
    for (std::size_t node = 0; node < count; ++node) {
      EXPECT_EQ(nodes[node].command({"HGET", name, owner}).text, "1");
      EXPECT_GT(nodes[node].command({"TTL", name}).integer, 600);
    }
  }

  Nodes nodes{5};
  Client client = open();
};

TEST_P(Redisson, ItsLockOnAQuorumIsBusyAndUntouched) {
  plant_hash(3);
  for (const Result<Lease>& refusal :
       {client.acquire(name), client.acquire(name, {.fenced = true}), client.acquire(name, {.wait = 100ms}),
        client.acquire_shared(name), client.acquire_all({"account:1", name})}) {
    EXPECT_TRUE(failed_with(refusal, Errc::busy, "held by another library or program for another"));
  }
  EXPECT_EQ(inspect(client, name).value().state, LockState::held);
  EXPECT_TRUE(failed_with(release_token(client, name, owner), Errc::lost));
  EXPECT_TRUE(failed_with(release_token(client, name, owner, 1s), Errc::lost));
  EXPECT_TRUE(failed_with(release_token_after(client, name, owner, 1s), Errc::lost));
  EXPECT_FALSE(release_token(client, name, ""));
  expect_hash_untouched(3);
}

TEST_P(Redisson, ItsReleaseEndsOurWait) {
  plant_hash(5);
  auto waiter = std::async(std::launch::async, [&] { return client.acquire(name, {.wait = 30s}); });
  ASSERT_TRUE(eventually([&] { return !inspect(client, name).value().waiters.empty(); }));
  for (const RedisServer& node : nodes) {
    EXPECT_EQ(node.command({"HDEL", name, owner}).integer, 1);
  }
  EXPECT_TRUE(succeeded(waiter.get()));
}

TEST_P(Redisson, ItsLockOnAMinorityIsOutvotedAndOutlastsAllThatALeaseDoes) {
  plant_hash(2);
  auto first = client.acquire(name, {.fenced = true});
  ASSERT_TRUE(succeeded(first));
  EXPECT_TRUE(succeeded(first->extend(60s)));
  auto waiter = std::async(std::launch::async, [&] { return open().acquire(name, {.wait = 30s}); });
  ASSERT_TRUE(eventually([&] { return !inspect(client, name).value().waiters.empty(); }));
  EXPECT_TRUE(succeeded(first->release()));

  auto reader = waiter.get()
                    .and_then([](Lease lease) { return lease.detach(); })
                    .and_then([&](const std::string& handle) { return client.adopt(handle); })
                    .and_then([](Lease lease) { return lease.downgrade(); });
  ASSERT_TRUE(succeeded(reader));
  EXPECT_TRUE(succeeded(reader->extend(60s)));
  EXPECT_TRUE(succeeded(reader->release()));
  expect_hash_untouched(2);
}

TEST_P(Redisson, ALeaseWhoseKeysItHasTakenIsLostAndLeavesThem) {
  for (const bool is_shared : {false, true}) {
    for (const RedisServer& node : nodes) {
      node.command({"FLUSHALL"});
    }
    const Client holder = open();
    auto lease = is_shared ? holder.acquire_shared(name) : holder.acquire(name);
    ASSERT_TRUE(succeeded(lease));
    ASSERT_TRUE(eventually([&] { return nodes.count_key(name) == 5; }));
    plant_hash(5);
    EXPECT_TRUE(failed_with(lease->extend(60s), Errc::lost));
    EXPECT_TRUE(failed_with(lease->release(), Errc::lost));
    holder.close();
    expect_hash_untouched(5);
  }
}

// Redisson asks this of a key that exists, before it writes anything.
TEST_P(Redisson, ItsCheckForReentryFailsOnOurKey) {
  for (const bool is_shared : {false, true}) {
    auto lease = is_shared ? client.acquire_shared(name) : client.acquire(name);
    ASSERT_TRUE(eventually([&] { return nodes.count_key(name) == 5; }));
    EXPECT_TRUE(nodes[0].command({"HEXISTS", name, owner}).text.starts_with("WRONGTYPE"));
    EXPECT_TRUE(succeeded(lease->release()));
  }
}

INSTANTIATE_TEST_SUITE_P(Under, Redisson, ::testing::Values(Expiry::confirmed, Expiry::classic),
                         [](const auto& each) { return to_string(each.param); });

}  // namespace
}  // namespace redlock::interop
