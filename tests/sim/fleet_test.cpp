// What a crowd of waiters costs a node, counted in commands as Redis counts them: those inside scripts too.

#include <gtest/gtest.h>

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include "admin/calls.hpp"
#include "sim/world.hpp"

namespace redlock::sim {
namespace {

using core::Kind;
using core::Request;

core::Terms short_terms() { return {.ttl = 3s, .stop_margin = 300ms}; }

Request many_names(int count) {
  std::vector<std::string> names(static_cast<std::size_t>(count));
  std::ranges::generate(names, [number = 0]() mutable { return "a" + std::to_string(number++); });
  return {.names = core::Names(std::move(names)), .terms = short_terms()};
}

Request of_kind(Kind kind, int count = 1, int permits = 0) {
  return {.kind = kind, .names = {"a"}, .permits = permits, .terms = short_terms(), .count = count};
}

struct Queue {
  const char* name;
  Request held;
  Request wanted;
};

void PrintTo(const Queue& queue, std::ostream* out) { *out << queue.name; }

/// One node shows all that a node is asked to do, and takes the least time.
class Fleet {
 public:
  using Work = testing::MemoryNode::Work;

  Fleet() { world.setup.turn_delay = 1ms; }
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet() { EXPECT_FALSE(world.judge.violation()) << world.judge.violation().value_or(Violation{}).detail; }

  Client& join() {
    Client& client = world.add_client();
    world.run_for(15ms);
    return client;
  }

  /// Each has tried a lock, since such a client sends more than one that never has.
  std::vector<Client*> join_idle_clients(std::size_t count) {
    std::vector<Client*> clients;
    while (clients.size() < count) {
      Client* const client = clients.emplace_back(&join());
      client->acquire({.names = {"once"}}, [client](Call& lease) { client->release(lease); });
    }
    return clients;
  }

  /// Each waiter releases what it gets.
  void wait_in(const std::vector<Client*>& clients, Request request) {
    request.wait = forever;
    for (Client* const client : clients) {
      waiters.push_back(&client->acquire(request, [client](Call& lease) { client->release(lease); }));
      world.run_for(5ms);
    }
  }

  template <class Run>
  Work work_during(Run run) {
    const Work before = world.server(0).work();
    run();
    const Work after = world.server(0).work();
    return {.commands = after.commands - before.commands, .words = after.words - before.words};
  }

  Work work_in(Duration span) {
    return work_during([&] { world.run_for(span); });
  }

  Tally tally;
  World world{{.config = {.nodes = {"n0"}, .owner = "host:1"}}, 1, tally, false};
  std::vector<Call*> waiters;
};

struct Costs {
  double commands_a_second;
  double words_a_second;
  double commands_a_grant;
};

// The figures are for each waiter. They leave out what its client would send anyway, to stay connected.
Costs measure(const Queue& queue, std::size_t size) {
  constexpr auto span = 2s;
  Fleet fleet;
  Client& holder = fleet.join();
  Call& lease = holder.acquire(queue.held);
  const std::vector<Client*> clients = fleet.join_idle_clients(size);
  fleet.world.run_for(1s);
  const Fleet::Work alone = fleet.work_in(span);
  fleet.wait_in(clients, queue.wanted);
  fleet.world.run_for(2s);
  const Fleet::Work waiting = fleet.work_in(span);
  EXPECT_TRUE(lease.held());
  // Little time passes, so that polls and health checks hardly count.
  fleet.world.setup.latency = fleet.world.setup.turn_delay = 10us;
  const Fleet::Work draining = fleet.work_during([&] {
    holder.release(lease);
    // No waiter may need a poll to learn of its turn.
    EXPECT_TRUE(fleet.world.run_until([&] { return std::ranges::all_of(fleet.waiters, &Call::granted); },
                                      10ms + (size * 200us)));
  });
  EXPECT_LE(fleet.world.server(0).work().most_in_a_script, 1000U);
  const auto each = [size](std::size_t total) { return static_cast<double>(total) / static_cast<double>(size); };
  return {each(waiting.commands - alone.commands) / span.count(), each(waiting.words - alone.words) / span.count(),
          each(draining.commands)};
}

TEST(IdleClient, CostsANodeFourteenCommandsASecond) {
  Fleet fleet;
  fleet.join().acquire({.names = {"once"}, .terms = {.max_hold = 1s}});
  fleet.world.run_for(61s);
  EXPECT_LE(fleet.work_in(20s).commands, 14U * 20);
}

class FleetOf : public ::testing::TestWithParam<Queue> {};

TEST_P(FleetOf, EachWaiterCostsUnderThirtyCommandsASecondHoweverManyThereAre) {
  const Costs few = measure(GetParam(), 50);
  const Costs many = measure(GetParam(), 200);
  EXPECT_LE(many.commands_a_second, 30);
  EXPECT_LE(many.words_a_second, 1.2 * few.words_a_second);
  // The last in a queue have nobody to wake, which counts for more among the few.
  EXPECT_LE(many.commands_a_grant, 1.5 * few.commands_a_grant);
}

INSTANTIATE_TEST_SUITE_P(
    Waiters, FleetOf,
    ::testing::Values(Queue{"Writers", of_kind(Kind::exclusive), of_kind(Kind::exclusive)},
                      Queue{"Readers", of_kind(Kind::exclusive), of_kind(Kind::shared)},
                      Queue{"WritersBehindAReader", of_kind(Kind::shared), of_kind(Kind::exclusive)},
                      Queue{"Permits", of_kind(Kind::permit, 4, 4), of_kind(Kind::permit, 1, 4)},
                      Queue{"PermitsOfALargePool", of_kind(Kind::permit, 200, 200), of_kind(Kind::permit, 1, 200)},
                      Queue{"SeveralPermits", of_kind(Kind::permit, 40, 40), of_kind(Kind::permit, 20, 40)},
                      Queue{"TwoNames", many_names(2), many_names(2)},
                      Queue{"ManyNames", many_names(8), many_names(8)}));

// Here the waiter is the first in its queue, which costs most. An idle client beside it shows what is not the waiter's.
class LoneWaiter : public ::testing::TestWithParam<Queue> {};

TEST_P(LoneWaiter, CostsUnderThirtyCommandsASecondAtTheLimits) {
  constexpr auto span = 6s;
  Fleet fleet;
  Request held = GetParam().held;
  // It claims after each renewal, but those of a thousand keys would take most of the test's time.
  held.terms = {.ttl = held.count > 2 || held.names.size() > 2 ? 60s : 3s, .stop_margin = 200ms};
  const Call& lease = fleet.join().acquire(held);
  Client& client = fleet.join();
  client.acquire({.names = {"other"}});
  fleet.world.run_for(1s);
  const Fleet::Work idle = fleet.work_in(span);
  Request wanted = GetParam().wanted;
  wanted.wait = forever;
  wanted.terms = {};
  const Call& waiter = client.acquire(wanted);
  fleet.world.run_for(2s);
  EXPECT_LE(fleet.work_in(span).commands - idle.commands, 30 * span.count());
  EXPECT_TRUE(lease.held());
  EXPECT_FALSE(waiter.ended);
  EXPECT_LE(fleet.world.server(0).work().most_in_a_script, 1000U);
}

INSTANTIATE_TEST_SUITE_P(
    Kind, LoneWaiter,
    ::testing::Values(Queue{"Writer", of_kind(Kind::exclusive), of_kind(Kind::exclusive)},
                      Queue{"WriterBehindAReader", of_kind(Kind::shared), of_kind(Kind::exclusive)},
                      Queue{"TwoNames", many_names(2), many_names(2)},
                      Queue{"AllNames", many_names(1000), many_names(1000)},
                      Queue{"OnePermit", of_kind(Kind::permit, 1000, 1000), of_kind(Kind::permit, 1, 1000)},
                      Queue{"AllPermits", of_kind(Kind::permit, 1000, 1000), of_kind(Kind::permit, 1000, 1000)}));

TEST(FleetThatRests, PassesAFrozenWaiterAsQuicklyAsAShortQueueDoes) {
  Fleet fleet;
  Client& holder = fleet.join();
  Call& lease = holder.acquire(of_kind(Kind::shared));
  const std::vector<Client*> clients = fleet.join_idle_clients(200);
  fleet.wait_in(clients, of_kind(Kind::exclusive));
  fleet.world.run_for(20s);
  clients[0]->pause(1h);
  clients[100]->pause(1h);
  clients[198]->pause(1h);
  holder.release(lease);
  fleet.world.run_for((200 * 8ms) + (3 * 1100ms));
  EXPECT_EQ(std::ranges::count_if(fleet.waiters, &Call::granted), 197);
  std::erase_if(fleet.waiters, [](const Call* call) { return !call->ended; });
  EXPECT_TRUE(std::ranges::is_sorted(fleet.waiters, {}, &Call::ended));
}

TEST(FleetOfIdleClients, SweepsNoMoreForShortLeasesThanAFewDo) {
  const auto added_by_short_lease = [](std::size_t size) {
    Fleet fleet;
    Client& holder = *fleet.join_idle_clients(size).front();
    const std::size_t before = fleet.work_in(4s).commands;
    holder.acquire({.names = {"a"}, .terms = {.ttl = 1s, .stop_margin = 100ms}});
    fleet.world.run_for(2s);
    return fleet.work_in(4s).commands - before;
  };
  EXPECT_LE(added_by_short_lease(100), added_by_short_lease(16) * 5 / 4);
}

TEST(FleetOfWatchers, SharesAHundredReadingsASecondOfAHotName) {
  constexpr std::size_t watchers = 150;
  Fleet fleet;
  const auto watch = [](auto& self, Client& client, const std::shared_ptr<admin::WatchState>& state) -> void {
    client.watch(state, [&self, &client, state](Call&) { self(self, client, state); });
  };
  const auto take = [&](auto& self, Client& client) -> void {
    client.acquire({.names = {"a"}}, [&](Call& lease) {
      fleet.world.timeline.in(20ms, [&] { client.release(lease).on_end = [&](Call&) { self(self, client); }; });
    });
  };
  take(take, fleet.join());
  const Fleet::Work unwatched = fleet.work_in(2s);
  for (std::size_t left = watchers; left > 0; --left) {
    watch(watch, fleet.world.add_client(),
          std::make_shared<admin::WatchState>(admin::WatchState{.name = "a", .scope = admin::Scope::all_holders}));
  }
  fleet.world.run_for(4s);
  // A reading takes under 20 commands, and each client about 10 a second to stay connected.
  EXPECT_LE(fleet.work_in(2s).commands - unwatched.commands, 2 * ((100UL * 20) + (watchers * 10)));
}

// Each client's burst fits into its largest window. Together they would keep the node busy for seconds.
TEST(FleetOfBursts, BacksOffAndKeepsItsLeases) {
  Fleet fleet;
  std::vector<Call*> leases;
  std::vector<Call*> calls;
  while (leases.size() < 20) {
    leases.push_back(&fleet.join().acquire(
        {.names = {"held " + std::to_string(leases.size())}, .terms = {.ttl = 1500ms, .stop_margin = 150ms}}));
  }
  fleet.world.set_speed(30us);
  for (int wave = 0; wave < 2; ++wave) {
    for (Client& client : fleet.world.clients()) {
      for (int left = 1000; left > 0; --left) {
        calls.push_back(&client.acquire({.names = {std::to_string(calls.size())}}, [&client](Call& call) {
          if (call.granted()) {
            client.release(call);
          }
        }));
      }
    }
    fleet.world.run_for(700ms);
  }
  fleet.world.run_for(1s);
  const auto overloaded =
      std::ranges::count_if(calls, [](const Call* call) { return call->failed_with(Errc::overloaded); });
  const auto granted = std::ranges::count_if(calls, &Call::granted);
  EXPECT_EQ(granted + overloaded, std::ssize(calls));
  EXPECT_GT(granted, 2000);
  EXPECT_TRUE(std::ranges::all_of(leases, &Call::held));
}

}  // namespace
}  // namespace redlock::sim
