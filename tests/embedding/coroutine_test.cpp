#include "redlock/coroutine.hpp"

#include <exception>
#include <thread>

#include "manual_executor.hpp"
#include "redlock/testing.hpp"
#include "support/matchers.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

/// The least that a task type needs. It starts at once, and frees itself at its end.
struct Task {
  // NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls them on an object.
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  // NOLINTEND(readability-convert-member-functions-to-static)

  std::coroutine_handle<> handle;
};

using Log = std::vector<std::string>;

template <class T>
std::string outcome_of(const Result<T>& result) {
  return result ? "ok" : to_string(result.error().code());
}

Task settle_order(const redlock::Client& client, Log& log) {
  const redlock::LockOptions options{.wait = 5s, .fenced = true};
  auto lease = co_await redlock::co_acquire(client, "order:42", options);
  log.push_back(outcome_of(lease));
  if (lease) {
    log.push_back(outcome_of(co_await redlock::co_extend(*lease, 40s)));
    log.push_back(outcome_of(co_await redlock::co_release(*lease)));
  }
}

Task record(Awaitable<Lease> call, Log& log) {
  const Result<Lease> lease = co_await call;
  log.push_back(outcome_of(lease));
}

Task hand_over(const Client& giver, const Client& taker, Log& log) {
  Result<Lease> lease = co_await co_acquire(giver, "book");
  const Result<std::string> handle = co_await co_detach(lease.value());
  log.push_back(outcome_of(co_await co_renew(taker, handle.value())));
  Result<Lease> adopted = co_await co_adopt(taker, handle.value());
  log.push_back(outcome_of(co_await co_adopt(giver, handle.value())));
  log.push_back(outcome_of(co_await co_downgrade(adopted.value())));
}

Task record_end(Awaitable<void> call, Log& log) {
  const Result<void> result = co_await call;
  log.push_back(outcome_of(result));
}

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
template <class Given>
constexpr bool accepted = requires(const Client& client) { co_acquire(client, "book", std::declval<Given>()); };
static_assert(accepted<LockOptions&> && !accepted<LockOptions>, "this compiler would destroy a temporary twice");
#endif

class Coroutines : public ::testing::Test {
 protected:
  testing::FakeNodes nodes;
  ManualExecutor executor;
  Log log;
};

TEST_F(Coroutines, EachStepResumesOnTheExecutor) {
  const Client client = nodes.open({.executor = executor.executor()});
  settle_order(client, log);
  for (const bool held : {true, true, false}) {
    EXPECT_EQ(nodes.is_held("order:42"), held);
    const std::size_t steps = log.size();
    EXPECT_EQ(executor.run(), 1);
    EXPECT_EQ(log.size(), steps + 1);
  }
  EXPECT_EQ(log, Log({"ok", "ok", "ok"}));
}

TEST_F(Coroutines, EveryKindCanBeAwaited) {
  const Client client = nodes.open();
  nodes.hold("book");
  for (const char* name : {"book", "ledger"}) {
    record(co_acquire_all(client, {name, "audit"}), log);
    nodes.advance(0ms);
    record(co_acquire_shared(client, name), log);
    nodes.advance(0ms);
  }
  record(co_acquire_permit(client, "book", 2), log);
  nodes.advance(0ms);
  record(co_acquire_permits(client, "book", 2, 2), log);
  nodes.advance(0ms);
  EXPECT_EQ(log, Log({"busy", "busy", "ok", "ok", "ok", "ok"}));
}

TEST_F(Coroutines, AHandOverCanBeAwaited) {
  const Client giver = nodes.open({.executor = executor.executor()});
  const Client taker = nodes.open({.executor = executor.executor()});
  hand_over(giver, taker, log);
  do {
    nodes.advance(0ms);
  } while (executor.run() > 0);
  EXPECT_EQ(log, Log({"ok", "lost", "ok"}));
  EXPECT_FALSE(nodes.is_held("book"));
}

TEST_F(Coroutines, AWatchResumesWhenItIsStopped) {
  const Client client = nodes.open();
  std::stop_source stop;
  const Election election(client, "book", {.stop = stop.get_token()});
  record_end(
      co_watch(election, [&](const std::optional<Leader>& leader) { log.emplace_back(leader ? "led" : "none"); }), log);
  nodes.advance(0ms);
  record_end(co_watch_lock(client, "pool", 2, stop.get_token(),
                           [&](const LockReport& report) { log.emplace_back(to_string(report.state)); }),
             log);
  nodes.advance(1min);
  stop.request_stop();
  nodes.advance(0ms);
  EXPECT_EQ(log, Log({"none", "free", "ok", "ok"}));
}

TEST_F(Coroutines, CancellationResumesOnce) {
  const Client client = nodes.open();
  std::stop_source stop;
  nodes.hold("book");
  const LockOptions options{.wait = forever, .stop = stop.get_token()};
  record(co_acquire(client, "book", options), log);
  nodes.advance(1s);
  EXPECT_EQ(log, Log());
  stop.request_stop();
  nodes.release("book");
  client.close();
  nodes.advance(0ms);
  EXPECT_EQ(log, Log({"cancelled"}));
}

TEST_F(Coroutines, ADestroyedClientResumesOnce) {
  nodes.hold("book");
  {
    const Client client = nodes.open();
    const LockOptions options{.wait = forever};
    record(co_acquire(client, "book", options), log);
  }
  EXPECT_EQ(log, Log({"closed"}));
}

TEST_F(Coroutines, DroppedWorkResumesOnceAndKeepsNoLease) {
  const Client client = nodes.open({.executor = executor.executor()});
  record(co_acquire(client, "book"), log);
  EXPECT_TRUE(nodes.is_held("book"));
  executor.take();
  EXPECT_EQ(log, Log({"closed"}));
  EXPECT_FALSE(nodes.is_held("book"));
}

TEST_F(Coroutines, ADestroyedCoroutineIsNotResumedAndKeepsNoLease) {
  const Client client = nodes.open({.executor = executor.executor()});
  settle_order(client, log).handle.destroy();
  EXPECT_TRUE(nodes.is_held("order:42"));
  EXPECT_EQ(executor.run(), 1);
  EXPECT_EQ(log, Log());
  EXPECT_FALSE(nodes.is_held("order:42"));
}

TEST_F(Coroutines, AGrantThatRacesWithCancelAndCloseResumesOnce) {
  for (int round = 0; round < 100; ++round) {
    std::stop_source stop;
    const Client client = nodes.open();
    const LockOptions options{.wait = 1s, .stop = stop.get_token()};
    record(co_acquire(client, std::to_string(round), options), log);
    {
      const std::jthread canceller([&] { stop.request_stop(); });
      client.close();
    }
    nodes.advance(0ms);
    ASSERT_EQ(log.size(), round + 1);
  }
}

}  // namespace
}  // namespace redlock::support
