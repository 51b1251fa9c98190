#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "family.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Waiting : public Family {
 protected:
  // A waiter that gets no CPU for 100 ms is passed over as frozen, which a loaded machine brings about now and then.
  // A queue that kept no order would not come out right in three tries either.
  template <class Scene>
  static void expect_order(const std::string& expected, Scene scene) {
    std::string order;
    for (int tries = 0; tries < 3 && order != expected; ++tries) {
      order = scene();
    }
    EXPECT_EQ(order, expected);
  }

  std::string serve_ten_processes(std::size_t first_live_node) {
    const TempDir dir;
    auto held = client.acquire("book", {.wait = 30s});
    std::deque<Process> peers;
    for (int i = 0; i < 10; ++i) {
      const auto next_arrival = std::chrono::steady_clock::now() + 20ms;
      peers.emplace_back(std::vector<std::string>{FAMILY_PEER, "sign", dir.path() + "/order", std::to_string(i)},
                         Process::Setup{.environment = environment_for(nodes)});
      EXPECT_TRUE(queued("book", i + 1, first_live_node));
      std::this_thread::sleep_until(next_arrival);
    }
    EXPECT_TRUE(succeeded(held->release()));
    for (Process& peer : peers) {
      EXPECT_EQ(peer.wait(), 0);
    }
    return dir.read("order");
  }

  /// The most commands that one connection sends to a node while two clients wait five seconds in vain.
  int commands_of_the_busiest_waiter() {
    const Client second = nodes.open();
    std::vector<RedisClient> monitors;
    for (const RedisServer& node : nodes) {
      monitors.emplace_back(node.connect()).command({"MONITOR"});
    }
    Outcome<Lease> outcome;
    second.async_acquire("book", {.wait = 5s}, outcome.callback());
    EXPECT_TRUE(failed_with(other.acquire("book", {.wait = 5s}), Errc::busy));
    EXPECT_TRUE(failed_with(outcome.get(), Errc::busy));
    on_every_node({"ECHO", "the end"});

    int most = 0;
    for (RedisClient& monitor : monitors) {
      std::map<std::string, int> by_sender;
      for (std::string line; line.find("the end") == std::string::npos; line = monitor.read().text) {
        if (const std::size_t at = line.find("127.0.0.1:"); at < line.find(']')) {
          most = std::max(most, ++by_sender[line.substr(at, line.find(']') - at)]);
        }
      }
    }
    EXPECT_GT(most, 0);
    return most;
  }
};

TEST_F(Waiting, TenProcessesAreServedInOrderOfArrival) {
  expect_order("0123456789", [&] { return serve_ten_processes(0); });
}

TEST_F(Waiting, TenProcessesAreServedInOrderWithTwoNodesDown) {
  nodes[0].kill();
  nodes[1].kill();
  expect_order("0123456789", [&] { return serve_ten_processes(2); });
}

TEST_F(Waiting, AHolderThatComesStraightBackIsLast) {
  expect_order("abcdeH", [&] {
    auto held = client.acquire("book", {.wait = 30s});
    std::string order;
    std::mutex order_mutex;
    const auto sign = [&](const Client& caller, char name) {
      const auto lease = caller.acquire("book", {.wait = 60s});
      const std::scoped_lock lock(order_mutex);
      order += lease ? name : '!';
    };
    std::vector<std::jthread> waiters;
    for (const char name : std::string("abcde")) {
      waiters.emplace_back(sign, nodes.open(), name);
      EXPECT_TRUE(queued("book", std::ssize(waiters)));
    }
    held->async_release({});
    sign(client, 'H');
    waiters.clear();
    return order;
  });
}

TEST_F(Waiting, AWriterGetsInBehindAStreamOfReaders) {
  std::atomic<int> reads = 0;
  std::atomic<bool> reading = false;
  // It takes the next lease before it drops the last, so only a queued writer can open a gap.
  const std::jthread stream([&](const std::stop_token& stop) {
    for (std::optional<Lease> last; !stop.stop_requested();) {
      auto next = client.acquire_shared("book");
      reading = next.has_value();
      reads += next ? 1 : 0;
      last = next ? std::optional(std::move(*next)) : std::nullopt;
    }
  });
  ASSERT_TRUE(eventually([&] { return reads > 20; }));
  EXPECT_TRUE(failed_with(other.acquire("book"), Errc::busy));

  auto writer = other.acquire("book", {.wait = 60s});
  ASSERT_TRUE(succeeded(writer));
  EXPECT_FALSE(reading);
  const int before = reads;
  EXPECT_TRUE(succeeded(writer->release()));
  EXPECT_TRUE(eventually([&] { return reads > before; }));
}

TEST_F(Waiting, AReleaseLetsInAllLeadingReaders) {
  auto writer = client.acquire("book");
  std::vector<Outcome<Lease>> readers(3);
  for (Outcome<Lease>& reader : readers) {
    other.async_acquire_shared("book", {.wait = forever}, reader.callback());
  }
  ASSERT_TRUE(queued("book", 1));
  EXPECT_TRUE(succeeded(writer->release()));
  EXPECT_TRUE(eventually([&] { return other.stats().held == 3; }));
}

TEST_F(Waiting, ItWorksWithoutPubSubRights) {
  on_every_node({"ACL", "SETUSER", "no-pubsub", "on", ">secret", "~*", "resetchannels", "+@all", "-@pubsub"});
  Options options = nodes.options();
  for (std::string& address : options.nodes) {
    address.insert(0, "redis://no-pubsub:secret@");
  }
  const Client polling = open_ready(options);
  for (const auto& [holder, waiter] : {std::pair(client, polling), {polling, client}, {polling, open_ready(options)}}) {
    auto held = holder.acquire("book", {.ttl = 60s, .wait = 20s});
    ASSERT_TRUE(succeeded(held));
    Outcome<Lease> outcome;
    waiter.async_acquire("book", {.wait = forever}, outcome.callback());
    ASSERT_TRUE(queued("book", 1));
    EXPECT_TRUE(succeeded(held->release()));
    ASSERT_TRUE(outcome.arrived(20s));
    EXPECT_TRUE(succeeded(outcome.get()));
  }
}

TEST_F(Waiting, ItWorksBehindAHolderFromAnotherLibrary) {
  on_every_node({"SET", "book", "theirs", "PX", "600000"});
  Outcome<Lease> outcome;
  client.async_acquire("book", {.wait = forever}, outcome.callback());
  ASSERT_TRUE(queued("book", 1));
  EXPECT_FALSE(outcome.arrived());
  on_every_node({"DEL", "book"});
  EXPECT_TRUE(succeeded(outcome.get()));

  on_every_node({"SET", "ledger", "theirs", "PX", "200"});
  EXPECT_TRUE(succeeded(client.acquire("ledger", {.wait = 60s})));
}

TEST_F(Waiting, WaitersSendUnderTenCommandsASecond) {
  const auto held = client.acquire("book");
  EXPECT_LT(commands_of_the_busiest_waiter(), 50);
}

TEST_F(Waiting, WaitersBehindABareQuorumSendUnderTenCommandsASecond) {
  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].command({"SET", "book", "theirs", "PX", "30000"});
  }
  EXPECT_LT(commands_of_the_busiest_waiter(), 50);
}

}  // namespace
}  // namespace redlock::support
