// Taking a lock on healthy nodes.

#include <atomic>
#include <random>
#include <set>
#include <thread>

#include "integration/scene.hpp"

namespace redlock::support {
namespace {

TEST(Acquire, ClassicSendsEachNodeOneSetAndNothingElse) {
  Nodes nodes;
  Options options = nodes.options();
  options.expiry = Expiry::classic;
  const Client client = open_ready(options);
  std::deque<Monitor> monitors(nodes.begin(), nodes.end());

  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 45s});

  const std::vector<std::string> expected{R"("SET" "order" ")" + lease.token() + R"(" "NX" "PX" "45000")"};
  for (Monitor& monitor : monitors) {
    EXPECT_EQ(monitor.commands(), expected);
  }
}

TEST(Acquire, SendsTheSameSetWithItsRecordAndNoScript) {
  Nodes nodes(1);
  const Client client = nodes.open();
  Monitor monitor(nodes[0]);

  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 45s});

  const std::vector<std::string> commands = monitor.commands();
  ASSERT_EQ(commands.size(), 4);
  EXPECT_TRUE(contains(commands[0], R"("ZADD" "__redlock__:records" "NX")"));
  EXPECT_EQ(commands[3], commands[0]);
  EXPECT_EQ(commands[1], R"("SET" "order" ")" + lease.token() + R"(" "NX" "PX" "45000")");
  EXPECT_TRUE(contains(commands[2], R"("SET" "__redlock__:record:order" ")" + lease.token() + " 1 45000 "));
}

TEST(Acquire, SecondCallerIsBusyUntilTheRelease) {
  Nodes nodes;
  Lease lease = hold_everywhere(nodes.open(), nodes, "order");
  const Client other = nodes.open();

  const auto refused = other.acquire("order");
  ASSERT_TRUE(failed_with(refused, Errc::busy, "order"));
  ASSERT_EQ(refused.error().nodes().size(), 5);
  EXPECT_EQ(refused.error().nodes()[4].node, nodes[4].address());
  EXPECT_GE(count_answers(refused.error(), "busy"), 3);
  EXPECT_TRUE(succeeded(other.acquire("another order")));

  EXPECT_TRUE(succeeded(lease.release()));
  EXPECT_TRUE(ends_up_on(nodes, "order", 0));
  EXPECT_TRUE(succeeded(other.acquire("order")));
}

TEST(Acquire, HolderIsBusyToItself) {
  const Nodes nodes(3);
  const Client client = nodes.open();
  const Lease lease = hold_everywhere(client, nodes, "order");
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::busy));
  EXPECT_EQ(nodes.count_key("order"), 3);
}

TEST(Acquire, AnyNumberOfNodesNeedsItsMajority) {
  for (std::size_t count = 1; count <= 5; ++count) {
    SCOPED_TRACE(count);
    Nodes nodes(count);
    const Client client = nodes.open();
    const std::size_t spare = (count - 1) / 2;
    for (std::size_t node = 0; node < spare; ++node) {
      nodes[node].kill();
    }
    const auto lease = client.acquire("order");
    EXPECT_TRUE(succeeded(lease));
    EXPECT_TRUE(failed_with(client.acquire("order"), Errc::busy));

    nodes[spare].kill();
    EXPECT_TRUE(failed_with(client.acquire("another order"), Errc::unavailable));
  }
}

TEST(Acquire, KeyHasTheTtlAndTheLeaseHasLess) {
  Nodes nodes;
  const Client client = nodes.open();
  const auto start = Clock::now();
  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 50s, .auto_renew = false});

  for (const RedisServer& node : nodes) {
    const std::chrono::milliseconds left(node.command({"PTTL", "order"}).integer);
    EXPECT_LE(left, 50s);
    EXPECT_GE(left, 50s - (Clock::now() - start) - 5ms);
    EXPECT_EQ(node.command({"GET", "order"}).text, lease.token());
  }
  const auto validity = 50s - 500ms - 2ms;
  const auto remaining = lease.remaining();
  EXPECT_LE(remaining, validity);
  EXPECT_GE(remaining, validity - (Clock::now() - start) - 5ms);
}

TEST(Acquire, TimeOnTheWireComesOffTheValidity) {
  Nodes nodes(1);
  Links links(nodes);
  const Client client = open_ready(options_for(links.addresses()));
  links[0].delay(150ms);

  const auto lease = client.acquire("order", {.ttl = 50s});
  ASSERT_TRUE(succeeded(lease));
  EXPECT_LE(lease->remaining(), 50s - 502ms - 300ms);
  EXPECT_TRUE(failed_with(client.acquire("brief", {.ttl = 250ms}), Errc::unavailable));
}

TEST(Acquire, LockIsFreeOnceItsTtlHasPassed) {
  const Nodes nodes;
  const Client other = nodes.open();
  const auto start = Clock::now();
  const auto lease = nodes.open().acquire("order", {.ttl = 1s, .auto_renew = false});
  ASSERT_TRUE(succeeded(lease));

  EXPECT_TRUE(succeeded(other.acquire("order", {.wait = 30s})));
  EXPECT_GE(Clock::now() - start, 995ms);
  EXPECT_FALSE(lease->valid());
}

TEST(Acquire, LostVoteLeavesNoKeyOfOurs) {
  Nodes nodes;
  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].command({"SET", "order", "theirs", "NX", "PX", "600000"});
  }
  const Client client = nodes.open();

  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::busy));

  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(eventually([&] { return calls_of(node, "evalsha") > 0; })) << "every node gets the clean-up";
  }
  for (std::size_t node = 0; node < 5; ++node) {
    EXPECT_EQ(nodes[node].command({"GET", "order"}).text, node < 3 ? "theirs" : "");
  }
}

TEST(Acquire, ExcludesAndIsExcludedByAPlainSet) {
  Nodes nodes;
  const Client client = nodes.open();
  const Lease ours = hold_everywhere(client, nodes, "ours");
  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(node.command({"SET", "ours", "x", "NX", "PX", "600000"}).is_nil());
    EXPECT_EQ(node.command({"SET", "theirs", "x", "NX", "PX", "600000"}).text, "OK");
  }
  EXPECT_TRUE(failed_with(client.acquire("theirs"), Errc::busy));
}

TEST(Acquire, StrayKeysOnAMinorityAreOutvotedAndLeftAlone) {
  Nodes nodes;
  nodes[0].command({"SET", "order", "stray"});
  nodes[4].command({"SET", "order", "stray"});
  const Client client = nodes.open();

  auto lease = client.acquire("order", {.wait = 30s});
  ASSERT_TRUE(succeeded(lease));
  EXPECT_TRUE(succeeded(lease->release()));
  EXPECT_TRUE(ends_up_on(nodes, "order", 2));
  EXPECT_EQ(nodes[0].command({"GET", "order"}).text, "stray");
}

TEST(Acquire, DataUnderTheSameNameIsBusyAndUntouched) {
  Nodes nodes;
  for (const RedisServer& node : nodes) {
    node.command({"SET", "text", "precious"});
    node.command({"HSET", "hash", "field", "precious"});
  }
  const Client client = nodes.open();

  for (const char* name : {"text", "hash"}) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(failed_with(client.acquire(name), Errc::busy));
    const long long before = calls_of(nodes[0], "evalsha");
    EXPECT_TRUE(failed_with(client.acquire(name, {.wait = 1s}), Errc::busy));
    // Back-off allows seven claims, and a node that answers late gets a clean-up after each.
    EXPECT_LE(calls_of(nodes[0], "evalsha") - before, 20) << "the waiter spins";
  }
  for (const RedisServer& node : nodes) {
    EXPECT_EQ(node.command({"GET", "text"}).text, "precious");
    EXPECT_EQ(node.command({"HGET", "hash", "field"}).text, "precious");
    EXPECT_EQ(node.command({"PTTL", "text"}).integer, -1);
    EXPECT_EQ(node.command({"PTTL", "hash"}).integer, -1);
  }
}

TEST(Acquire, NamesAreAnyBytes) {
  const Nodes nodes(3);
  const Client client = nodes.open();
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) {
    every_byte += static_cast<char>(byte);
  }
  for (const std::string& name : {every_byte, std::string(1, '\0'), std::string("a\r\n*1\r\n$4\r\nQUIT\r\n"),
                                  std::string("%s {} ']] --"), std::string(4096, '\xff')}) {
    for (const LockOptions& options : {LockOptions{}, LockOptions{.wait = 30s, .fenced = true}}) {
      Lease lease = hold_everywhere(client, nodes, name, options);
      EXPECT_EQ(lease.name(), name);
      const auto refused = client.acquire(name);
      ASSERT_TRUE(failed_with(refused, Errc::busy));
      EXPECT_EQ(refused.error().message().find_first_of(every_byte.substr(0, 32) + '\x7f'), std::string::npos);
      EXPECT_TRUE(succeeded(lease.extend(40s)));
      EXPECT_TRUE(succeeded(lease.release()));
      EXPECT_TRUE(ends_up_on(nodes, name, 0));
    }
  }
}

TEST(Acquire, KeyPrefixKeepsApplicationsApart) {
  Nodes nodes(1);
  Options options = nodes.options();
  options.key_prefix = "shop:";
  const auto prefixed = open_ready(options).acquire("order", {.fenced = true});
  ASSERT_TRUE(succeeded(prefixed));

  EXPECT_EQ(prefixed->name(), "order");
  EXPECT_EQ(nodes.count_key("shop:order"), 1);
  const RedisReply keys = nodes[0].command({"KEYS", "*"});
  for (const RedisReply& key : keys.elements) {
    EXPECT_TRUE(key.text.starts_with("shop:")) << key.text;
  }
  EXPECT_TRUE(succeeded(nodes.open().acquire("order")));
}

TEST(Acquire, EveryGrantHasItsOwnTokenThatNamesTheProcess) {
  const Nodes nodes(1);
  std::set<std::string> random_parts;
  for (const Client& client : {nodes.open(), nodes.open()}) {
    for (int i = 0; i < 50; ++i) {
      auto lease = client.acquire("order");
      ASSERT_TRUE(succeeded(lease));
      EXPECT_TRUE(contains(lease->token(), ":" + std::to_string(getpid()) + ":"));
      random_parts.insert(lease->token().substr(0, 32));
      ASSERT_TRUE(succeeded(lease->release()));
    }
  }
  EXPECT_EQ(random_parts.size(), 100);
}

TEST(Acquire, BadArgumentsAreNamedAndNothingIsSent) {
  Nodes nodes(1);
  const Client client = nodes.open();
  Monitor monitor(nodes[0]);

  EXPECT_TRUE(failed_with(client.acquire(""), Errc::invalid_argument, "empty"));
  EXPECT_TRUE(failed_with(client.acquire(std::string(4097, 'n')), Errc::invalid_argument, "4097 bytes"));
  for (const auto ttl : {0ms, -1ms, 2ms, 60'001ms}) {
    EXPECT_TRUE(failed_with(client.acquire("order", {.ttl = ttl, .wait = forever}), Errc::invalid_argument, "ttl"));
  }
  EXPECT_TRUE(failed_with(client.acquire("order", {.wait = -1ms}), Errc::invalid_argument, "wait"));
  EXPECT_TRUE(failed_with(start_acquire(client, "").get(), Errc::invalid_argument));
  EXPECT_TRUE(failed_with(client.wait_ready(-1ms), Errc::invalid_argument, "timeout"));

  client.close();
  EXPECT_EQ(monitor.commands(), std::vector<std::string>{});
}

TEST(Acquire, WaitEndsInBusyWithEachNodesAnswer) {
  const Nodes nodes;
  const Lease lease = hold_everywhere(nodes.open(), nodes, "order");
  const Client other = nodes.open();

  const auto start = Clock::now();
  const auto refused = other.acquire("order", {.wait = 1s});
  EXPECT_GE(Clock::now() - start, 1s);
  ASSERT_TRUE(failed_with(refused, Errc::busy));
  EXPECT_EQ(refused.error().nodes().size(), 5);
  EXPECT_GE(count_answers(refused.error(), "busy"), 3);
}

TEST(Acquire, EightClientsLoseNoUpdate) {
  const Nodes nodes;
  std::atomic<int> counter = 0;
  std::atomic<int> grants = 0;
  std::atomic<int> holders = 0;
  const auto work = [&](const Client& client) {
    while (grants < 300) {
      const auto lease = client.acquire("counter", {.ttl = 1s, .wait = 5s});
      if (lease) {
        EXPECT_EQ(++holders, 1);
        const int read = counter;
        std::this_thread::sleep_for(200us);
        counter = read + 1;
        ++grants;
        --holders;
      }
    }
  };
  {
    std::deque<std::jthread> threads;
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back(work, nodes.open());
    }
  }
  EXPECT_EQ(counter, grants);
}

TEST(Acquire, GrantThatExpiresBeforeItsCallbackRunsIsAnError) {
  const Nodes nodes(3);
  std::promise<std::function<void()>> queued;
  Options options = nodes.options();
  options.executor = [&](std::function<void()> task) { queued.set_value(std::move(task)); };
  const Client client = open_ready(options);
  std::vector<Result<Lease>> results;

  client.async_acquire("order", {.ttl = 500ms, .auto_renew = false},
                       [&](Result<Lease> lease) { results.push_back(std::move(lease)); });
  const std::function<void()> task = queued.get_future().get();
  ASSERT_TRUE(eventually([&] { return client.stats().held == 0; }));
  task();

  ASSERT_EQ(results.size(), 1);
  EXPECT_TRUE(failed_with(results[0], Errc::unavailable));
}

TEST(Cancel, StopThatHasAlreadyFiredSendsNothing) {
  Nodes nodes(1);
  const Client client = nodes.open();
  std::stop_source stop;
  stop.request_stop();

  EXPECT_TRUE(failed_with(client.acquire("order", {.stop = stop.get_token()}), Errc::cancelled));
  client.close();
  EXPECT_EQ(calls_of(nodes[0], "set"), 0);
}

TEST(Cancel, StopEndsAnEndlessWaitAndLeavesNoTicket) {
  Nodes nodes;
  const Lease lease = hold_everywhere(nodes.open(), nodes, "order");
  const Client other = nodes.open();
  std::stop_source stop;
  auto call = start_acquire(other, "order", {.wait = forever, .stop = stop.get_token()});
  // The holder has its key, its record and the index.
  const auto keys = [&] { return nodes[0].count_lock_keys(); };
  ASSERT_TRUE(eventually([&] { return keys() > 3; }));

  stop.request_stop();

  EXPECT_TRUE(failed_with(call.get(), Errc::cancelled));
  EXPECT_TRUE(eventually([&] { return keys() == 3; }));
  EXPECT_TRUE(lease.valid());
}

TEST(Cancel, SetThatRunsAfterTheCancelIsCleanedUp) {
  Nodes nodes(3);
  const Client client = nodes.open();
  nodes[1].freeze();
  nodes[2].freeze();
  std::stop_source stop;
  auto call = start_acquire(client, "order", {.stop = stop.get_token()});
  EXPECT_TRUE(eventually([&] { return calls_of(nodes[0], "set") > 0; }));

  stop.request_stop();
  EXPECT_TRUE(failed_with(call.get(), Errc::cancelled));

  for (RedisServer& node : nodes) {
    node.thaw();
    EXPECT_TRUE(eventually([&] { return calls_of(node, "set") > 0; }));
  }
  EXPECT_TRUE(end_up_empty(nodes));
}

TEST(Cancel, StopAtAnyMomentGivesALeaseOrLeavesNothing) {
  Nodes nodes;
  const Client client = nodes.open();
  std::minstd_rand random(1);
  int cancelled = 0;
  for (int i = 0; i < 1000; ++i) {
    std::stop_source stop;
    auto call = start_acquire(client, "order", {.wait = i % 2 == 0 ? 0ms : forever, .stop = stop.get_token()});
    call.wait_for(std::chrono::microseconds(random() % (1U << (random() % 12))));
    stop.request_stop();
    if (const auto lease = call.get()) {
      ASSERT_TRUE(lease->valid()) << "a stop has no effect on a lease";
    } else {
      ASSERT_TRUE(failed_with(lease, Errc::cancelled));
      ++cancelled;
    }
  }
  EXPECT_GT(cancelled, 0);
  EXPECT_TRUE(end_up_empty(nodes));
  EXPECT_TRUE(eventually([&] { return client.stats().held == 0; }));
  EXPECT_EQ(client.stats().waiting, 0);
}

}  // namespace
}  // namespace redlock::support
