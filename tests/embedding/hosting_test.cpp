// What a host program may do to the library, on real servers.

#include <event2/event.h>
#include <hiredis/adapters/libevent.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "manual_executor.hpp"
#include "net/descriptor.hpp"
#include "redlock/testing.hpp"
#include "support/matchers.hpp"
#include "support/outcome.hpp"
#include "support/programs.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Hosting : public ::testing::Test {
 protected:
  Client open_with(Executor executor) const {
    Options options = nodes.options();
    options.executor = std::move(executor);
    return open_ready(options);
  }

  /// It gives up long before a key with the default TTL would expire.
  [[nodiscard]] bool is_released(const std::string& name) const {
    return eventually([&] { return nodes.count_key(name) == 0; }, 15s);
  }

  void expect_clean_end(const std::string& way) const {
    const Finished finished = run({EMBEDDING_HOST, way}, environment_for(nodes));
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.output, "");
  }

  Nodes nodes{3};
};

TEST_F(Hosting, CallbacksRunOnTheExecutor) {
  ManualExecutor executor;
  const Client client = open_with(executor.executor());
  std::vector<std::thread::id> threads;
  client.async_acquire("book", {}, [&](const Result<Lease>&) { threads.push_back(std::this_thread::get_id()); });
  client.async_acquire("", {}, [&](const Result<Lease>&) { threads.push_back(std::this_thread::get_id()); });
  EXPECT_TRUE(threads.empty());
  ASSERT_TRUE(eventually([&] { return executor.run() > 0 && threads.size() == 2; }));
  EXPECT_EQ(threads, std::vector(2, std::this_thread::get_id()));
}

TEST_F(Hosting, ACallbackMayBlockAndClose) {
  for (const Executor& executor : {Executor(), Executor([](const std::function<void()>& task) { task(); })}) {
    const Client client = open_with(executor);
    Outcome<void> outcome;
    client.async_acquire("book", {.wait = 30s}, [&, done = outcome.callback()](Result<Lease> lease) mutable {
      EXPECT_TRUE(succeeded(client.acquire("ledger", {.wait = 30s})));
      EXPECT_TRUE(succeeded(lease->extend(40s)));
      EXPECT_EQ(client.stats().held, 1);
      Result<void> released = lease->release();
      client.close();
      done(std::move(released));
    });
    EXPECT_TRUE(succeeded(outcome.get()));
  }
}

TEST_F(Hosting, ACallbackThatBlocksDelaysNoRenewal) {
  const Client client = nodes.open();
  Outcome<void> outcome;
  client.async_acquire("book", {.ttl = 2s}, [&, done = outcome.callback()](Result<Lease> lease) mutable {
    EXPECT_TRUE(eventually([&] { return client.stats().renewals >= 2; }));
    done(lease->release());
  });
  EXPECT_TRUE(succeeded(outcome.get()));
}

TEST_F(Hosting, ACallbackMayDestroyTheLastHandle) {
  std::optional<Client> client = nodes.open();
  std::promise<void> submitted;
  Outcome<void> outcome;
  client->async_acquire("book", {}, [&, done = outcome.callback()](Result<Lease> lease) mutable {
    submitted.get_future().wait();
    EXPECT_TRUE(succeeded(lease));
    client.reset();
    lease = tl::unexpected(Error(Errc::lost, ""));
    done({});
  });
  submitted.set_value();
  EXPECT_TRUE(succeeded(outcome.get()));
  EXPECT_TRUE(is_released("book"));
}

TEST_F(Hosting, ALossSignalMayDestroyTheLastHandle) {
  std::optional<Lease> lease = nodes.open().acquire("book", {.max_hold = 1s}).value();
  std::atomic<bool> destroyed = false;
  const std::stop_callback on_loss(lease->lost(), [&] {
    lease.reset();
    destroyed = true;
  });
  EXPECT_TRUE(eventually([&] { return destroyed.load(); }));
  EXPECT_TRUE(is_released("book"));
}

TEST(HookTasks, EachHasOnlyItsOwnEventsAndADroppedOneIsCounted) {
  testing::FakeNodes nodes;
  ManualExecutor manual;
  std::vector<std::string> names;
  const Client client =
      nodes.open({.executor = manual.executor(), .on_event = [&](const Event& event) { names.push_back(event.name); }});
  manual.run();
  names.clear();
  const std::array leases{client.acquire("a"), client.acquire("b"), client.acquire("c")};
  nodes.advance(0ms);

  std::vector<std::function<void()>> tasks = manual.take();
  ASSERT_EQ(tasks.size(), 3U);
  tasks[0]();
  EXPECT_EQ(names, std::vector<std::string>{"a"});
  tasks[1] = {};
  tasks[2]();
  EXPECT_EQ(names, (std::vector<std::string>{"a", "c"}));
  EXPECT_EQ(client.stats().dropped_events, 1U);
}

TEST_F(Hosting, ACallbackThatThrowsIsLoggedAndItsLeaseReleased) {
  std::atomic<int> complaints = 0;
  Options options = nodes.options();
  options.on_log = [&](LogLevel, std::string_view line) {
    complaints += line.find("card declined") == std::string_view::npos ? 0 : 1;
  };
  const Client client = open_ready(options);
  client.async_acquire("book", {}, [](const Result<Lease>&) { throw std::runtime_error("card declined"); });
  EXPECT_TRUE(eventually([&] { return complaints == 1; }));
  Outcome<Lease> next;
  client.async_acquire("book", {}, next.callback());
  EXPECT_TRUE(succeeded(next.get()));
}

TEST_F(Hosting, AnExecutorThatDropsOrRefusesItsWorkLeavesNoLease) {
  const Executor drops = [](const std::function<void()>&) {};
  const Executor throws = [](const std::function<void()>&) { throw std::runtime_error("the queue is full"); };
  for (const Executor& executor : {drops, throws}) {
    const Client client = open_with(executor);
    client.async_acquire("book", {.wait = 30s}, [](const Result<Lease>&) { ADD_FAILURE(); });
    EXPECT_TRUE(eventually([&] { return client.stats().released == 1; }));
    EXPECT_TRUE(is_released("book"));
  }
}

TEST_F(Hosting, WorkThatOutlivesItsClientGetsNoLease) {
  ManualExecutor executor;
  Outcome<Lease> outcome;
  {
    const Client client = open_with(executor.executor());
    client.async_acquire("book", {}, outcome.callback());
    ASSERT_TRUE(eventually([&] { return client.stats().acquired == 1; }));
  }
  EXPECT_TRUE(is_released("book"));
  EXPECT_EQ(executor.run(), 1);
  EXPECT_TRUE(failed_with(outcome.get(), Errc::closed));
}

TEST_F(Hosting, ALeaseOutlivesCloseAsALostOne) {
  std::optional<Client> client = nodes.open();
  auto lease = client->acquire("book");
  client->close();
  client.reset();
  EXPECT_TRUE(lease->lost().stop_requested());
  EXPECT_FALSE(lease->valid());
  EXPECT_FALSE(lease->extend(1s));
  Outcome<void> released;
  lease->async_release(released.callback());
  EXPECT_TRUE(failed_with(released.get(), Errc::closed));
  EXPECT_GE(nodes.count_key("book"), 2);
}

TEST_F(Hosting, TwoClientsInOneProcessAreStrangers) {
  const Client first = nodes.open();
  const Client second = nodes.open();
  const auto book = first.acquire("book");
  auto ledger = second.acquire("ledger");
  EXPECT_TRUE(failed_with(second.acquire("book"), Errc::busy));
  first.close();
  EXPECT_FALSE(book->valid());
  EXPECT_TRUE(succeeded(ledger->extend(40s)));
}

TEST_F(Hosting, TheHostMayUseHiredisAndLibeventItself) {
  const std::unique_ptr<event_base, decltype(&event_base_free)> loop(event_base_new(), event_base_free);
  const std::unique_ptr<redisAsyncContext, decltype(&redisAsyncFree)> redis(
      redisAsyncConnect("127.0.0.1", nodes[0].port()), redisAsyncFree);
  ASSERT_EQ(redisLibeventAttach(redis.get(), loop.get()), REDIS_OK);
  const auto on_reply = [](redisAsyncContext*, void* reply, void* sum) {
    *static_cast<long long*>(sum) = reply ? static_cast<redisReply*>(reply)->integer : -1;
  };
  for (long long expected = 1; expected <= 3; ++expected) {
    // A client comes and goes each time, so that its tear-down is tried against the host's too.
    const auto lease = nodes.open().acquire("book", {.wait = 30s});
    ASSERT_TRUE(succeeded(lease));
    long long sum = 0;
    redisAsyncCommand(redis.get(), on_reply, &sum, "INCR sum");
    while (sum == 0) {
      event_base_loop(loop.get(), EVLOOP_ONCE);
    }
    EXPECT_EQ(sum, expected);
  }
}

TEST_F(Hosting, AStaticLeaseIsReleasedAtExit) {
  expect_clean_end("static");
  EXPECT_TRUE(is_released("book"));
}

TEST_F(Hosting, ExitAboveALeaseLeavesItToExpire) {
  expect_clean_end("exit");
  EXPECT_GE(nodes.count_key("book"), 2);
}

TEST_F(Hosting, ACallbackMayExit) { expect_clean_end("callback"); }

TEST_F(Hosting, AForkedChildCannotUnlockForItsParent) { expect_clean_end("fork"); }

TEST_F(Hosting, TheAsioExampleRunsItsPaymentsInTurn) {
  const Finished finished = run({EXAMPLE_ASIO}, environment_for(nodes));
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.output,
            "payment 1 starts\npayment 1 ends\npayment 2 starts\npayment 2 ends\npayment 3 starts\npayment 3 ends\n");
}

/// The whole response.
std::string post(const Port& port, const std::string& path) {
  const net::Descriptor connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port.number()));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  EXPECT_EQ(connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const std::string request = "POST " + path + " HTTP/1.0\r\nContent-Length: 0\r\n\r\n";
  EXPECT_EQ(send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL), std::ssize(request));
  std::string response;
  std::array<char, 1024> bytes{};
  for (ssize_t size = 0; (size = read(connection.get(), bytes.data(), bytes.size())) > 0;) {
    response.append(bytes.data(), static_cast<std::size_t>(size));
  }
  return response;
}

std::string status_of(const std::string& response) { return response.substr(response.find(' ') + 1, 3); }

TEST_F(Hosting, TheOrderServiceAnswersWhileARequestWaitsAndANodeIsDead) {
  const Port port;
  Watched service({EXAMPLE_ORDER_SERVICE, std::to_string(port.number())}, environment_for(nodes));
  ASSERT_TRUE(service.says("listening")) << service.output();
  EXPECT_NE(post(port, "/orders/1").find("settled with fence 1"), std::string::npos);
  EXPECT_EQ(status_of(post(port, "/elsewhere")), "404");
  EXPECT_EQ(status_of(post(port, "/orders/" + std::string(5000, 'x'))), "400");

  const auto held = nodes.open().acquire("order:2");
  nodes[0].kill();
  auto waiting = std::async(std::launch::async, [&] { return post(port, "/orders/2"); });
  // A loop that blocked would answer none of these while the other request is in the queue.
  const auto is_queued = [&] { return nodes[1].command({"EXISTS", "__redlock__:queue:order:2"}).integer == 1; };
  ASSERT_TRUE(eventually(is_queued));
  EXPECT_EQ(status_of(post(port, "/orders/3")), "200");
  EXPECT_TRUE(is_queued());
  EXPECT_EQ(status_of(waiting.get()), "409");

  nodes[1].kill();
  EXPECT_EQ(status_of(post(port, "/orders/4")), "503");
  service.process.signal(SIGTERM);
  EXPECT_EQ(service.process.wait(), 0) << service.output();
}

}  // namespace
}  // namespace redlock::support
