// Every lock kind through the C interface, beside a C++ client.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <ctime>

#include "fixture.hpp"
#include "redlock/election.hpp"
#include "support/eventually.hpp"
#include "support/programs.hpp"

namespace redlock::c_test {
namespace {

using namespace std::chrono_literals;
using LaterLease = Later<redlock_lease*>;

/// Each test runs with the blocking calls, and with their async twins.
class CLocks : public CInterface, public ::testing::WithParamInterface<bool> {
 protected:
  template <class Output, class Blocking, class Async, class... Args>
  static Output call(Blocking blocking, Async async, Args... args) {
    if (GetParam()) {
      Later<Output> later;
      must(async(args..., Later<Output>::callback, &later));
      EXPECT_EQ(later.code(), 0);
      return later.value();
    }
    Output output{};
    must(blocking(args..., &output));
    return output;
  }

  template <class Blocking, class Async, class... Args>
  static int code(Blocking blocking, Async async, Args... args) {
    if (GetParam()) {
      Later<> later;
      must(async(args..., Later<>::callback, &later));
      return later.code();
    }
    return code_of(blocking(args...));
  }

  template <class Blocking, class Async, class... Args>
  Own<redlock_lease> take(Blocking blocking, Async async, Args... args) {
    return Own<redlock_lease>(call<redlock_lease*>(blocking, async, client.get(), args..., options.get()));
  }

  static int release(const Own<redlock_lease>& lease) {
    return code(redlock_lease_release, redlock_async_lease_release, lease.get());
  }

  static std::int64_t fence_of(const Own<redlock_lease>& lease) {
    std::int64_t fence = 0;
    must(redlock_lease_fence(lease.get(), &fence));
    return fence;
  }

  static bool is_busy(const Result<Lease>& lease) { return !lease && lease.error().code() == Errc::busy; }

  const Client other = nodes.open();
  const redlock_bytes name = redlock_text("name");
};

INSTANTIATE_TEST_SUITE_P(Calls, CLocks, ::testing::Bool(),
                         [](const auto& run) { return run.param ? "Async" : "Blocking"; });

TEST_P(CLocks, ALeaseTellsItsPermitsAndBusyTellsTheHolder) {
  const Own<redlock_lease> lease =
      take(redlock_acquire_permits, redlock_async_acquire_permits, redlock_text("pool"), 2, 2);
  const int* numbers = nullptr;
  ASSERT_EQ(redlock_lease_permits(lease.get(), &numbers), 2U);
  EXPECT_EQ(std::vector(numbers, numbers + 2), (std::vector{0, 1}));
  EXPECT_EQ(redlock_lease_permits(nullptr, nullptr), 0U);

  redlock_lease* second = nullptr;
  redlock_error* const busy = redlock_acquire_permits(client.get(), redlock_text("pool"), 1, 2, nullptr, &second);
  ASSERT_TRUE(busy != nullptr && busy->holder != nullptr);
  EXPECT_STREQ(busy->holder->token.data, redlock_lease_token(lease.get()).data);
  EXPECT_GT(busy->holder->time_left_ms, 0);
  redlock_error_free(busy);
}

TEST_P(CLocks, AFencedLockExcludesCppAndSharesItsFences) {
  EXPECT_EQ(code(redlock_wait_ready, redlock_async_wait_ready, client.get(), an_hour), 0);
  const std::string bytes("a\0\xff", 3);
  const std::int64_t before = other.acquire(bytes, {.fenced = true}).value().fence().value();
  must(redlock_lock_options_set_fenced(options.get(), true));
  must(redlock_lock_options_set_wait(options.get(), REDLOCK_FOREVER));
  must(redlock_lock_options_set_ttl(options.get(), 20'000));
  const auto lease = take(redlock_acquire, redlock_async_acquire, redlock_bytes{bytes.data(), bytes.size()});
  EXPECT_EQ(text(redlock_lease_name(lease.get())), bytes);
  EXPECT_GT(fence_of(lease), before);
  EXPECT_TRUE(is_busy(other.acquire(bytes)));

  EXPECT_LE(redlock_lease_remaining_ms(lease.get()), 20'000);
  EXPECT_EQ(code(redlock_lease_extend, redlock_async_lease_extend, lease.get(), 60'000), 0);
  EXPECT_GT(redlock_lease_remaining_ms(lease.get()), 20'000);

  EXPECT_EQ(release(lease), 0);
  EXPECT_FALSE(redlock_lease_valid(lease.get()));
  EXPECT_EQ(release(lease), REDLOCK_LOST);
  EXPECT_GT(other.acquire(bytes, {.wait = 1h, .fenced = true}).value().fence().value(), fence_of(lease));
}

TEST_P(CLocks, SeveralNamesReadersAndPermits) {
  const std::array names{redlock_text("b"), redlock_text("a")};
  const auto both = take(redlock_acquire_all, redlock_async_acquire_all, names.data(), names.size());
  EXPECT_TRUE(is_busy(other.acquire("a")));
  EXPECT_TRUE(is_busy(other.acquire("b")));

  const auto reader = take(redlock_acquire_shared, redlock_async_acquire_shared, name);
  EXPECT_TRUE(is_busy(other.acquire("name")));
  EXPECT_TRUE(other.acquire_shared("name", {.wait = 1h}));

  const auto two = take(redlock_acquire_permits, redlock_async_acquire_permits, name, 2, 3);
  EXPECT_TRUE(is_busy(other.acquire_permits("name", 2, 3)));
  EXPECT_TRUE(other.acquire_permit("name", 3, {.wait = 1h}));

  std::int64_t fence = 1;
  EXPECT_EQ(code_of(redlock_lease_fence(reader.get(), &fence)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(fence, 0);
}

TEST_P(CLocks, ALockGoesToCppAndBackAndBecomesAReader) {
  must(redlock_lock_options_set_fenced(options.get(), true));
  const auto first = acquire("name");
  const Own<char> handle(call<char*>(redlock_lease_detach, redlock_async_lease_detach, first.get()));
  EXPECT_FALSE(redlock_lease_valid(first.get()));
  EXPECT_GT(call<std::int64_t>(redlock_renew, redlock_async_renew, client.get(), handle.get(), nullptr), 0);

  const std::string back = other.adopt(handle.get()).value().detach().value();
  const auto second = take(redlock_adopt, redlock_async_adopt, back.c_str());
  EXPECT_EQ(fence_of(second), fence_of(first));

  const Own<redlock_lease> reader(
      call<redlock_lease*>(redlock_lease_downgrade, redlock_async_lease_downgrade, second.get()));
  EXPECT_TRUE(redlock_lease_valid(reader.get()));
  EXPECT_TRUE(is_busy(other.acquire("name")));
  EXPECT_TRUE(other.acquire_shared("name", {.wait = 1h}));
}

TEST_P(CLocks, ATermIsAFencedLeaseThatCancellingLeavesAlone) {
  const auto leader = [&] {
    return Own<redlock_leader>(
        call<redlock_leader*>(redlock_find_leader, redlock_async_find_leader, client.get(), name));
  };
  EXPECT_FALSE(leader());
  const auto cancel = made<redlock_cancel>(redlock_cancel_new);
  must(redlock_lock_options_set_cancel(options.get(), cancel.get()));
  must(redlock_lock_options_set_payload(options.get(), redlock_text("desk 4")));
  const auto term = take(redlock_campaign, redlock_async_campaign, name);
  must(redlock_cancel_fire(cancel.get()));
  EXPECT_TRUE(redlock_lease_valid(term.get()));

  const auto seen = leader();
  ASSERT_TRUE(seen);
  EXPECT_EQ(text(seen->token), text(redlock_lease_token(term.get())));
  EXPECT_STREQ(seen->payload.data, "desk 4");
  EXPECT_EQ(seen->pid, getpid());

  EXPECT_EQ(release(term), 0);
  EXPECT_GT(Election(other, "name").campaign().value().fence(), fence_of(term));
}

TEST_P(CLocks, AnOperatorSeesAndFreesALock) {
  must(redlock_lock_options_set_payload(options.get(), redlock_text("job 7")));
  const auto lease = acquire("name");
  ASSERT_TRUE(support::eventually([&] { return nodes.count_key("name") == 3; }));
  std::promise<bool> next;
  other.async_acquire_shared("name", {.wait = 1h}, [&](const Result<Lease>& won) { next.set_value(won.has_value()); });
  ASSERT_TRUE(support::eventually([&] { return report_on("name")->nodes[2]->waiter_count == 1; }));

  const Own<redlock_report> report(call<redlock_report*>(redlock_inspect, redlock_async_inspect, client.get(), name));
  EXPECT_EQ(report->state, REDLOCK_STATE_HELD);
  EXPECT_EQ(report->quorum, 2U);
  ASSERT_EQ(std::tuple(report->holder_count, report->waiter_count, report->node_count), std::tuple(1U, 1U, 3U));
  const redlock_holder& holder = *report->holders[0];
  EXPECT_EQ(text(holder.token), text(redlock_lease_token(lease.get())));
  EXPECT_EQ(std::tuple(holder.kind, holder.pid, holder.nodes), std::tuple(REDLOCK_KIND_EXCLUSIVE, getpid(), 3U));
  EXPECT_EQ(text(holder.payload), "job 7");
  EXPECT_LT(std::abs((holder.since_us / 1'000'000) - std::time(nullptr)), 300);
  EXPECT_TRUE(report->waiters[0]->shared);
  EXPECT_EQ(report->nodes[2]->status->node, nodes[2].address());
  EXPECT_EQ(report->nodes[2]->status->state, REDLOCK_NODE_VOTING);

  const Own<redlock_listing> listing(
      call<redlock_listing*>(redlock_list_locks, redlock_async_list_locks, client.get(), redlock_text("na")));
  ASSERT_EQ(listing->report_count, 1U);
  EXPECT_STREQ(listing->reports[0]->name.data, "name");

  const Own<redlock_diagnosis> health(call<redlock_diagnosis*>(redlock_diagnose, redlock_async_diagnose, client.get()));
  ASSERT_EQ(std::tuple(health->usable, health->node_count), std::tuple(3U, 3U));
  EXPECT_STREQ(health->nodes[0]->role, "master");
  EXPECT_GT(*health->nodes[0]->latency_us, 0);
  // The guard is off, and the servers do not fsync.
  ASSERT_GT(health->nodes[0]->finding_count, 0U);
  EXPECT_EQ(health->nodes[0]->findings[0]->severity, REDLOCK_SEVERITY_UNSAFE);
  EXPECT_GT(health->checked[health->checked_count - 1].size, 0U);

  EXPECT_EQ(code(redlock_release_token, redlock_async_release_token, client.get(), name, holder.token, 0), 0);
  EXPECT_TRUE(next.get_future().get());
}

TEST_F(CInterface, BusySaysWhatEachNodeSaidAndWhenToTryAgain) {
  const auto held = nodes.open().acquire("name", {.ttl = 50s});
  must(redlock_lock_options_set_wait(options.get(), 50));
  redlock_lease* lease = nullptr;
  const Own<redlock_error> error(redlock_acquire(client.get(), redlock_text("name"), options.get(), &lease));
  ASSERT_TRUE(error);
  EXPECT_EQ(error->code, REDLOCK_BUSY);
  EXPECT_GT(error->retry_after_ms, 0);
  EXPECT_LE(error->retry_after_ms, 51'000);
  ASSERT_EQ(error->node_count, 3U);
  EXPECT_EQ(error->nodes[1]->node, nodes[1].address());
  EXPECT_STRNE(error->nodes[1]->answer, "");
}

TEST_F(CInterface, CancellingEndsBlockingAndAsyncWaitsAndLeavesNoKey) {
  auto held = acquire("name");
  auto cancel = made<redlock_cancel>(redlock_cancel_new);
  must(redlock_lock_options_set_cancel(options.get(), cancel.get()));
  must(redlock_lock_options_set_wait(options.get(), REDLOCK_FOREVER));
  LaterLease later;
  must(redlock_async_campaign(client.get(), redlock_text("name"), options.get(), LaterLease::callback, &later));
  auto blocked = std::async(std::launch::async, [&] {
    redlock_lease* lease = nullptr;
    return code_of(redlock_acquire(client.get(), redlock_text("name"), options.get(), &lease));
  });
  EXPECT_TRUE(
      support::eventually([&] { return made<redlock_stats>(redlock_client_stats, client.get())->waiting == 2; }));

  must(redlock_cancel_fire(cancel.get()));
  cancel.reset();
  EXPECT_EQ(blocked.get(), REDLOCK_CANCELLED);
  EXPECT_EQ(later.code(), REDLOCK_CANCELLED);
  EXPECT_EQ(later.value(), nullptr);
  EXPECT_EQ(made<redlock_stats>(redlock_client_stats, client.get())->acquire_failures, 2U);

  held.reset();
  for (const support::RedisServer& node : nodes) {
    EXPECT_TRUE(support::eventually([&] { return node.count_lock_keys() == 0; }));
  }
}

TEST_F(CInterface, ALeaseOutlivesItsClientsHandle) {
  const auto lease = acquire("name");
  client.reset();
  EXPECT_EQ(code_of(redlock_lease_extend(lease.get(), 60'000)), 0);
}

TEST_F(CInterface, TheExampleSettlesAnOrderOrSaysThatItIsTaken) {
  const support::Finished settled = support::run({GATEWAY}, support::environment_for(nodes));
  EXPECT_EQ(settled.status, 0) << settled.output;
  EXPECT_NE(settled.output.find("confirm with fence 1"), std::string::npos) << settled.output;

  must(redlock_lock_options_set_wait(options.get(), an_hour));
  const auto held = acquire("order:12345");
  EXPECT_EQ(support::run({GATEWAY}, support::environment_for(nodes)).status, 75);
  EXPECT_EQ(support::run({GATEWAY}, {"REDLOCK_NODES="}).status, 1);
}

TEST(CVersion, IsTheProjects) { EXPECT_STREQ(redlock_version(), VERSION); }

}  // namespace
}  // namespace redlock::c_test
