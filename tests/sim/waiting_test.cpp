#include <algorithm>
#include <array>
#include <iterator>

#include "protocol/keys.hpp"
#include "protocol/tokens.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

using core::Kind;

class Waiting : public Story {
 protected:
  static constexpr Duration notice_and_poll = 100ms + 1s;
  static constexpr Duration round_trips = 10ms;

  Call& queue_up(Client& client, Kind kind = Kind::exclusive) {
    Call& call = client.acquire(lock(30s, forever, kind));
    world.run_for(10ms);
    return call;
  }

  void expect_quiet_waiters() {
    std::vector<Client*> waiters;
    for (int i = 0; i < 4; ++i) {
      queue_up(*waiters.emplace_back(&join()));
    }
    world.run_for(10s);
    for (Client* waiter : waiters) {
      EXPECT_LT(waiter->link(0).commands_sent(), 100U);
      EXPECT_LT(waiter->link(4).commands_sent(), 100U);
    }
  }
};

TEST_F(Waiting, IsInArrivalOrderAndEachHandOverTakesOneRoundTrip) {
  world.stop(0);
  world.stop(1);
  std::vector<std::pair<Client*, Call*>> line;
  for (int i = 0; i < 10; ++i) {
    Client& client = join();
    line.emplace_back(&client, &queue_up(client));
  }
  for (std::size_t i = 1; i < line.size(); ++i) {
    ASSERT_FALSE(line[i].second->ended);
    line[i - 1].first->release(*line[i - 1].second);
    ASSERT_EQ(time_to_finish(*line[i].second), 2ms);
  }
}

TEST_F(Waiting, AHandOverInOneClientTakesOneRoundTrip) {
  Client& client = join();
  Call* holder = &queue_up(client);
  const core::Request waiting = lock(30s, forever);
  for (Call* next : {&client.acquire(waiting), &client.acquire(waiting), &client.acquire(waiting)}) {
    world.run_for(10ms);
    client.release(*holder);
    ASSERT_EQ(time_to_finish(*next), 2ms);
    holder = next;
  }
}

TEST_F(Waiting, AWaiterInTheHoldersClientDoesNotPassAnOlderOne) {
  Client& client = join();
  Call& lease = queue_up(client);
  Call& older = queue_up(join());
  const Call& younger = queue_up(client);
  client.release(lease);
  EXPECT_EQ(time_to_finish(older), 2ms);
  EXPECT_FALSE(younger.ended);
}

TEST_F(Waiting, AnOlderTicketThatCameLateIsWokenByTheClaimThatFollowsTheRelease) {
  Client& client = join();
  Client& other = join();
  Call& lease = queue_up(client);
  Call& older = queue_up(other);
  // Its ticket lapses during the pause, so the younger one is told that it is first.
  other.pause(4s);
  world.run_for(3985ms);
  const Call& younger = queue_up(client);
  world.run_for(10ms);
  client.release(lease);
  EXPECT_EQ(time_to_finish(older), 4ms);
  EXPECT_FALSE(younger.ended);
}

TEST_F(Waiting, AnOlderTicketForSeveralNamesIsWokenByTheReleaseItself) {
  Client& client = join();
  Client& other = join();
  Call& lease = queue_up(client);
  core::Request transfer = lock(30s, forever);
  transfer.names = {"a", "b"};
  Call& older = other.acquire(transfer);
  world.run_for(10ms);
  other.pause(4s);
  world.run_for(3985ms);
  queue_up(client);
  world.run_for(10ms);
  client.release(lease);
  EXPECT_EQ(time_to_finish(older), 4ms);
}

TEST_F(Waiting, ASuccessorThatIsCancelledPassesTheTurnOn) {
  Client& client = join();
  Call& lease = queue_up(client);
  const Call& successor = queue_up(client);
  Call& next = queue_up(join());
  client.release(lease);
  client.cancel(successor);
  EXPECT_EQ(time_to_finish(next), 2ms);
}

TEST_F(Waiting, ASuccessorThatHasNoTicketYetKeepsNobodyFromBeingWoken) {
  Client& client = join();
  Call& lease = queue_up(client);
  Call& next = queue_up(join());
  world.run_for(1s);
  // Just after its client has connected again, an acquire waits for the slow node, but a release does not.
  world.freeze(4, 1h);
  for (core::Node node = 0; node < world.size(); ++node) {
    client.link(node).reset(false);
  }
  world.run_for(5ms);
  const std::size_t sent_before = client.link(0).commands_sent();
  const Call& successor = queue_up(client);
  ASSERT_EQ(client.link(0).commands_sent(), sent_before);
  client.release(lease);
  client.cancel(successor);
  EXPECT_EQ(time_to_finish(next), 4ms);
}

TEST_F(Waiting, OfTwoTicketsThatArrivedTogetherOnlyOneGivesWay) {
  join();
  const auto claim = [&](core::Node node, const std::string& call) {
    const core::Bid bid{.names = {"a"}, .token = call, .ticket = "1800000000000000:w:0123456789abcdef:" + call};
    const core::command::Claim command{{.bid = std::make_shared<core::Bid>(bid), .ttl = 1s}};
    return core::verdict_of(world.server(node).execute({.commands = {command}}).replies.at(0));
  };
  occupy({0, 1}, 5ms);
  claim(0, "1");
  claim(1, "2");
  world.run_for(10ms);
  EXPECT_EQ(claim(0, "2"), core::Verdict::queued);
  EXPECT_EQ(claim(1, "1"), core::Verdict::yes);
}

TEST_F(Waiting, ADeadWaiterCostsNothing) {
  Client& holder = join();
  Call& lease = queue_up(holder);
  Client& dead = join();
  queue_up(dead);
  dead.crash();
  Call& next = queue_up(join());
  holder.release(lease);
  EXPECT_EQ(time_to_finish(next), 4ms);
}

TEST_F(Waiting, AFrozenWaiterCostsAtMostANoticeAndAPoll) {
  Client& holder = join();
  Call& lease = queue_up(holder);
  Client& frozen = join();
  queue_up(frozen);
  frozen.pause(1h);
  world.run_for(core::StandingClaims::longest);
  Call& next = queue_up(join());
  holder.release(lease);
  EXPECT_LE(time_to_finish(next), notice_and_poll);
}

TEST_F(Waiting, MoreDeadWaitersThanOneScriptCanDropCostNoMore) {
  Client& holder = join();
  Call& lease = queue_up(holder);
  for (core::Node node = 0; node < world.size(); ++node) {
    for (int call = 0; call < 2000; ++call) {
      const core::Ticket ticket{.arrival = world.server(node).time() - 2000 + call, .client = 1};
      world.server(node).data().zadd(keys::side_key(keys::queue, "a"), ticket.arrival, ticket.text());
    }
  }
  Call& next = queue_up(join());
  holder.release(lease);
  EXPECT_LE(time_to_finish(next), notice_and_poll);
}

TEST_F(Waiting, ADistantWaiterKeepsItsTurnAndCostsAtMostASecondIfItFreezes) {
  world.setup.config.node_timeout = 1s;
  Client& far = join({.distance = 300ms});
  world.run_for(5s);
  Client& holder = join();
  Client& near = join();
  for (const bool freezes : {false, true}) {
    Call& lease = queue_up(holder);
    Call& older = far.acquire(lock(30s, forever));
    world.run_for(1s);
    Call& younger = queue_up(near);
    if (freezes) {
      far.pause(1h);
    }
    holder.release(lease);
    if (!freezes) {
      EXPECT_TRUE(finish(older).granted());
      EXPECT_FALSE(younger.ended);
      far.release(older);
    }
    EXPECT_LE(time_to_finish(younger), 2s + round_trips);
    finish(near.release(younger));
  }
}

class Together : public Waiting, public ::testing::WithParamInterface<Kind> {
 protected:
  static std::vector<Call*> ask(Client& client, int callers) {
    core::Request request = lock(30s, 3s, GetParam());
    request.permits = GetParam() == Kind::permit ? 200 : 0;
    std::vector<Call*> calls;
    while (std::ssize(calls) < callers) {
      calls.push_back(&client.acquire(request));
    }
    return calls;
  }
};

TEST_P(Together, AClientsCallersAreGrantedInThreeRoundTrips) {
  Client& client = join({.distance = 29ms});
  world.run_for(1s);
  const std::vector<Call*> calls = ask(client, 150);
  world.run_for(3 * 60ms);
  EXPECT_TRUE(std::ranges::all_of(calls, &Call::granted));
}

TEST_P(Together, CallersOfSeveralClientsAreGrantedInAFewMore) {
  std::vector<Call*> calls;
  const std::array clients{&join(), &join(), &join(), &join()};
  for (Client* client : clients) {
    std::ranges::copy(ask(*client, 50), std::back_inserter(calls));
  }
  world.run_for(20 * 2ms);
  EXPECT_TRUE(std::ranges::all_of(calls, &Call::granted));
}

INSTANTIATE_TEST_SUITE_P(Kind, Together, ::testing::Values(Kind::shared, Kind::permit));

TEST_F(Waiting, ReadersOfOneClientDoNotPassAWriterThatCameBetweenThem) {
  Client& holder = join();
  Client& readers = join();
  Call& lease = queue_up(holder);
  const std::array early{&queue_up(readers, Kind::shared), &queue_up(readers, Kind::shared)};
  queue_up(join());
  const Call& late = queue_up(readers, Kind::shared);
  holder.release(lease);
  world.run_for(6ms);
  EXPECT_TRUE(std::ranges::all_of(early, &Call::granted));
  world.run_for(5s);
  EXPECT_FALSE(late.ended);
}

TEST_F(Waiting, ReadersDoNotWakeEachOtherOnAVacantMinority) {
  occupy({0, 1, 2}, 1h);
  std::vector<Client*> readers;
  while (readers.size() < 6) {
    queue_up(*readers.emplace_back(&join()), Kind::shared);
  }
  world.run_for(10s);
  for (Client* reader : readers) {
    EXPECT_LT(reader->link(4).commands_sent(), 100U);
  }
}

TEST_F(Waiting, AFrozenWriterCostsReadersNoMoreWhileOthersRead) {
  queue_up(join(), Kind::shared);
  Client& frozen = join();
  queue_up(frozen);
  frozen.pause(1h);
  EXPECT_LE(time_to_finish(join().acquire(lock(30s, forever, Kind::shared))), notice_and_poll + round_trips);
}

TEST_F(Waiting, ALiveWriterKeepsNewReadersOut) {
  Client& reader = join();
  Call& lease = queue_up(reader, Kind::shared);
  Call& writer = queue_up(join());
  const Call& late = queue_up(join(), Kind::shared);
  world.run_for(30s);
  reader.release(lease);
  EXPECT_EQ(time_to_finish(writer), 4ms);
  EXPECT_FALSE(late.ended);
}

TEST_F(Waiting, SendsUnderTenCommandsASecondBehindAHolder) {
  occupy({0, 1, 2, 3, 4}, 1h);
  expect_quiet_waiters();
}

TEST_F(Waiting, SendsUnderTenCommandsASecondBehindAHolderOfABareQuorum) {
  occupy({0, 1, 2}, 1h);
  expect_quiet_waiters();
}

TEST_F(Waiting, LeavesNothingBehindAfterACancelOrATimeout) {
  occupy({0, 1, 2}, 1h);
  Client& client = join();
  const Call& cancelled = queue_up(client);
  Call& timed_out = join().acquire(lock(3s, 300ms));
  EXPECT_EQ(time_to_finish(timed_out), 302ms);
  EXPECT_TRUE(timed_out.failed_with(Errc::busy));
  client.cancel(cancelled);
  world.run_for(2ms);
  EXPECT_TRUE(cancelled.failed_with(Errc::cancelled));
  for (const core::Node node : {0U, 4U}) {
    for (const std::string_view start : {keys::queue, keys::ticket, keys::record, keys::index}) {
      EXPECT_EQ(world.server(node).data().keys(keys::side_key(start)), std::vector<std::string>{});
    }
  }
  EXPECT_FALSE(world.server(4).data().exists("a"));
}

}  // namespace
}  // namespace redlock::sim
