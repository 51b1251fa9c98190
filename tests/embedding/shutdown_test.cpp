#include <atomic>
#include <future>
#include <thread>

#include "embedding/manual_executor.hpp"
#include "redlock/inspect.hpp"
#include "redlock/testing.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"
#include "support/outcome.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

TEST(Shutdown, CloseReturnsOnlyOnceASlowExecutorHasItsWork) {
  const Nodes nodes(1);
  std::atomic<int> handed_over = 0;
  Options options = nodes.options();
  options.executor = [&](const std::function<void()>& /*task*/) {
    std::this_thread::sleep_for(50ms);
    ++handed_over;
  };
  const Client client = open_ready(options);
  const auto held = client.acquire("order");
  ASSERT_TRUE(succeeded(held));
  client.async_acquire("order", {.wait = forever}, [](const Result<Lease>& /*lease*/) {});

  client.close();
  EXPECT_EQ(handed_over, 1);
}

TEST(Shutdown, AReleaseInOneLossSignalDoesNotHoldUpTheNext) {
  Nodes nodes(1);
  const Client client = nodes.open();
  auto first = client.acquire("first", {.ttl = 60s, .max_hold = 1s});
  auto second = client.acquire("second", {.ttl = 60s, .max_hold = 2s});
  ASSERT_TRUE(succeeded(first));
  ASSERT_TRUE(succeeded(second));
  const std::stop_callback release(first->lost(), [&] { EXPECT_TRUE(failed_with(first->release(), Errc::lost)); });
  nodes[0].freeze();

  EXPECT_TRUE(eventually([&] { return second->lost().stop_requested(); }));
  nodes[0].thaw();
}

TEST(Shutdown, AnInspectionNeedsNoCallback) {
  const Nodes nodes(1);
  const Client client = nodes.open();
  const auto lease = client.acquire("order");
  ASSERT_TRUE(succeeded(lease));

  async_release_token(client, "order", lease->token(), 0ms, {});
  EXPECT_TRUE(eventually([&] { return nodes.count_key("order") == 0; }));
}

TEST(Shutdown, AfterCloseOnlyAnAsyncCallUsesTheExecutor) {
  const Nodes nodes(1);
  std::atomic<int> uses = 0;
  Options options = nodes.options();
  options.on_event = [](const Event& /*event*/) {};
  options.executor = [&](const std::function<void()>& task) {
    ++uses;
    task();
  };
  std::optional<Client> client = open_ready(options);
  std::optional<Lease> lease = client->acquire("order").value();
  client->close();
  uses = 0;

  EXPECT_TRUE(failed_with(client->acquire("other"), Errc::closed));
  EXPECT_TRUE(failed_with(lease->extend(1s), Errc::closed));
  lease.reset();
  Outcome<Lease> outcome;
  client->async_acquire("other", {}, outcome.callback());
  client.reset();

  EXPECT_EQ(uses, 1);
  ASSERT_TRUE(outcome.arrived());
  EXPECT_TRUE(failed_with(outcome.get(), Errc::closed));
}

/// Owns a client, and the state that its hooks use.
struct Service {
  std::vector<Event::Kind> events;
  std::vector<Event::Kind>& events_at_the_end;
  std::optional<Client> client;

  Service(Options options, std::vector<Event::Kind>& result) : events_at_the_end(result) {
    options.on_event = [this](const Event& event) {
      if (event.kind != Event::Kind::node_changed) {
        events.push_back(event.kind);
      }
    };
    client = open_ready(options);
  }

  ~Service() {
    client.reset();
    events_at_the_end = events;
  }
};

class LastHandle : public ::testing::TestWithParam<bool> {};

TEST_P(LastHandle, DroppedInACallbackRunsTheHooksThatAreDueAndNoneLater) {
  const Nodes nodes(1);
  ManualExecutor manual;
  Options options = nodes.options();
  options.executor = GetParam() ? manual.executor() : Executor();
  std::vector<Event::Kind> events;
  auto service = std::make_unique<Service>(options, events);
  std::promise<void> submitted;
  std::atomic<bool> destroyed = false;

  service->client->async_acquire("order", {}, [&](Result<Lease> lease) {
    submitted.get_future().wait();
    lease = tl::unexpected(Error(Errc::lost, ""));
    service.reset();
    destroyed = true;
  });
  submitted.set_value();
  ASSERT_TRUE(eventually([&] {
    manual.run();
    return destroyed.load();
  }));
  manual.run();

  EXPECT_EQ(events, (std::vector{Event::Kind::acquired, Event::Kind::released}));
}

INSTANTIATE_TEST_SUITE_P(Shutdown, LastHandle, ::testing::Bool(),
                         [](const auto& run) { return run.param ? "OnAnExecutor" : "OnTheClientsThread"; });

TEST(Shutdown, TheLastHandleDroppedInALossSignalRunsTheHooksThatAreDue) {
  const Nodes nodes(1);
  std::vector<Event::Kind> events;
  auto service = std::make_unique<Service>(nodes.options(), events);
  std::optional<Lease> lease = service->client->acquire("order", {.max_hold = 1s}).value();
  std::atomic<bool> destroyed = false;
  const std::stop_callback on_loss(lease->lost(), [&] {
    lease.reset();
    service.reset();
    destroyed = true;
  });

  ASSERT_TRUE(eventually([&] { return destroyed.load(); }));
  EXPECT_EQ(events, (std::vector{Event::Kind::acquired, Event::Kind::lost, Event::Kind::released}));
}

TEST(Shutdown, AHookMayWaitForTheLossSignalThatDropsTheLastHandle) {
  const Nodes nodes(1);
  std::optional<std::stop_callback<std::function<void()>>> on_loss;
  std::promise<void> signalled;
  std::promise<void> registered;
  std::promise<void> hook_ended;
  Options options = nodes.options();
  options.on_event = [&](const Event& event) {
    if (event.kind == Event::Kind::lost) {
      registered.get_future().wait();
      signalled.get_future().wait();
      on_loss.reset();
      hook_ended.set_value();
    }
  };
  std::optional<Lease> lease = open_ready(options).acquire("order", {.max_hold = 1s}).value();
  on_loss.emplace(lease->lost(), [&] {
    signalled.set_value();
    lease.reset();
  });
  registered.set_value();

  EXPECT_EQ(hook_ended.get_future().wait_for(60s), std::future_status::ready);
}

TEST(Shutdown, TheLastHandleDroppedInACallbackOnFakeNodesRunsTheHooksThatAreDue) {
  testing::FakeNodes nodes;
  std::size_t failures = 0;
  std::size_t failures_at_the_drop = 0;
  std::optional<Client> client =
      nodes.open({.on_event = [&](const Event& event) { failures += event.error ? 1U : 0U; }});
  nodes.hold("order");
  client->async_acquire("order", {.wait = 1s}, [&](const Result<Lease>& /*busy*/) {
    client.reset();
    failures_at_the_drop = failures;
  });

  nodes.advance(2s);
  EXPECT_EQ(failures_at_the_drop, 1U);
}

TEST(Shutdown, FakeNodesWaitForACallbackThatHasDroppedTheLastHandle) {
  testing::FakeNodes nodes;
  std::optional<Client> client = nodes.open();
  std::promise<void> submitted;
  std::promise<void> dropped;
  std::promise<void> advanced;
  std::promise<bool> was_waited_for;
  nodes.hold("order");
  client->async_acquire("order", {}, [&](const Result<Lease>& /*busy*/) {
    submitted.get_future().wait();
    client.reset();
    dropped.set_value();
    was_waited_for.set_value(advanced.get_future().wait_for(200ms) == std::future_status::timeout);
  });
  submitted.set_value();
  dropped.get_future().wait();

  nodes.advance(1ms);
  advanced.set_value();
  EXPECT_TRUE(was_waited_for.get_future().get());
}

}  // namespace
}  // namespace redlock::support
