// The turns of callers that want several names or permits.

#include <algorithm>
#include <array>

#include "protocol/keys.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

using core::Kind;
using core::Request;

class Fairness : public Story {
 protected:
  static Request names(core::Names wanted, Millis wait = forever) {
    Request request = lock(30s, wait);
    request.names = std::move(wanted);
    return request;
  }

  static Request permits(int count, int of) {
    Request request = lock(30s, forever, Kind::permit);
    request.count = count;
    request.permits = of;
    return request;
  }

  Call& queue_up(Client& client, const Request& request) {
    Call& call = client.acquire(request);
    world.run_for(20ms);
    return call;
  }

  /// Takes the lock again and again, and notes each wait.
  void keep_taking(Client& client, const Request& request, Duration hold, std::vector<Duration>& waits) {
    client.acquire(request, [=, this, &client, &waits, asked = world.now()](Call& lease) {
      ASSERT_TRUE(lease.granted()) << lease.error.value().message();
      waits.push_back(world.now() - asked);
      world.timeline.in(hold, [=, this, &client, &waits, &lease] {
        client.release(lease);
        keep_taking(client, request, hold, waits);
      });
    });
  }

  std::vector<Duration> single_waits;
  std::vector<Duration> transfer_waits;
};

class HotNames : public Fairness, public ::testing::WithParamInterface<bool> {};

TEST_P(HotNames, ATransferWaitsForNoMoreThanTheCallersAheadOfIt) {
  Client& only = join();
  const auto next_client = [&]() -> Client& { return GetParam() ? only : join(); };
  for (const char* name : {"a", "b", "c", "a", "b", "c"}) {
    keep_taking(next_client(), names({name}, 2s), 20ms, single_waits);
    world.run_for(3ms);
  }
  keep_taking(next_client(), names({"a", "b", "c"}, 2s), 20ms, transfer_waits);
  world.run_for(5s);
  EXPECT_GT(transfer_waits.size(), 60U);
  // Each caller ahead takes its hold, and two round trips for the hand-over.
  EXPECT_LE(std::ranges::max(transfer_waits), 4ms + (2 * 24ms));
  // A name can also stand idle for a hold, while the transfer waits for its others.
  EXPECT_LE(std::ranges::max(single_waits), 4ms + (3 * 24ms));
}

INSTANTIATE_TEST_SUITE_P(InOneClientOrMany, HotNames, ::testing::Bool());

TEST_F(Fairness, TransfersInARingAllGetTheirTurns) {
  std::array<std::vector<Duration>, 4> waits;
  const std::array<core::Names, 4> wanted{{{"a", "b"}, {"b", "c"}, {"c", "a"}, {"a", "b", "c"}}};
  for (std::size_t caller = 0; caller < waits.size(); ++caller) {
    keep_taking(join(), names(wanted.at(caller), 2s), 20ms, waits.at(caller));
  }
  world.run_for(5s);
  for (const std::vector<Duration>& each : waits) {
    EXPECT_GT(each.size(), 45U);
  }
}

TEST_F(Fairness, ALaterCallerWaitsForAFreeNameThatAnEarlierOneIsDue) {
  Client& holder = join();
  Call& lease = queue_up(holder, names({"a"}));
  Client& both = join();
  Call& transfer = queue_up(both, names({"a", "b"}));
  Client& latecomer = join();
  Call& later = queue_up(latecomer, names({"b"}));
  world.run_for(180ms);
  EXPECT_FALSE(later.ended);
  EXPECT_LT(both.link(0).commands_sent() + latecomer.link(0).commands_sent(), 50U) << "they wake each other";

  holder.release(lease);
  EXPECT_EQ(time_to_finish(transfer), 4ms);
  both.release(transfer);
  EXPECT_EQ(time_to_finish(later), 2ms);
}

TEST_F(Fairness, AFreeNameGoesOnAtOnceWhenTheTransferGivesUp) {
  queue_up(join(), names({"a"}));
  Client& both = join();
  const Call& transfer = queue_up(both, names({"a", "b"}));
  Call& later = queue_up(join(), names({"b"}));
  both.cancel(transfer);
  EXPECT_EQ(time_to_finish(later), 2ms);
}

TEST_F(Fairness, AFrozenTransferKeepsAFreeNameForANoticeAndAPoll) {
  queue_up(join(), names({"a"}));
  Client& frozen = join();
  queue_up(frozen, names({"a", "b"}));
  frozen.pause(1h);
  EXPECT_LE(time_to_finish(join().acquire(names({"b"}))), 1100ms + 10ms);
}

class NestedLocks : public Fairness, public ::testing::WithParamInterface<core::Names> {};

TEST_P(NestedLocks, WaitForAReservationOnlyOnceAndTheTransferKeepsItsPlace) {
  Client& nesting = join();
  Client& later = join();
  Call& outer = queue_up(nesting, names({"a"}));
  Call& transfer = join().acquire(names(GetParam()));
  world.run_for(2ms);
  const Call& behind = later.acquire(names({"a"}));
  Call& inner = nesting.acquire(names({"b"}));
  EXPECT_EQ(time_to_finish(inner), 250ms + 4ms);
  finish(nesting.release(inner));
  for (int left = 40; left > 0; --left) {
    Call& again = nesting.acquire(names({"b"}));
    ASSERT_EQ(time_to_finish(again), 2ms);
    world.run_for(300ms);
    finish(nesting.release(again));
  }
  nesting.release(outer);
  EXPECT_EQ(time_to_finish(transfer), 4ms);
  EXPECT_FALSE(behind.ended);
}

INSTANTIATE_TEST_SUITE_P(Transfer, NestedLocks, ::testing::Values(core::Names{"a", "b"}, core::Names{"a", "b", "c"}));

TEST_F(Fairness, ATransferThatHasLostItsTurnReservesForFourTimesAsLong) {
  Client& first = join();
  Client& second = join();
  Client& third = join();
  Call& early = queue_up(first, names({"a"}));
  queue_up(join(), names({"a", "b"}));
  ASSERT_TRUE(finish(second.acquire(names({"b"}))).granted());
  first.release(early);
  world.run_for(6ms);
  EXPECT_EQ(time_to_finish(third.acquire(names({"a"}))), 1s + 4ms);
}

TEST_F(Fairness, AHolderOfOnePermitGetsAnotherPastACallerThatWantsAll) {
  Client& nesting = join();
  queue_up(nesting, permits(1, 3));
  queue_up(nesting, permits(3, 3));
  Call& inner = nesting.acquire(permits(1, 3));
  EXPECT_LE(time_to_finish(inner), 250ms);
  finish(nesting.release(inner));
  for (int left = 40; left > 0; --left) {
    Call& again = nesting.acquire(permits(1, 3));
    ASSERT_LE(time_to_finish(again), 4ms);
    world.run_for(300ms);
    finish(nesting.release(again));
  }
}

TEST_F(Fairness, AHolderOfOnePermitGetsAnotherPastMoreCallersThanTheFrontOfTheQueue) {
  Client& nesting = join();
  queue_up(nesting, permits(1, 3));
  for (int left = 40; left > 0; --left) {
    join().acquire(permits(3, 3));
  }
  EXPECT_LE(time_to_finish(nesting.acquire(permits(1, 3))), 4ms);
}

TEST_F(Fairness, CallersWhoHoldAPermitForLongDoNotStarveOneThatWantsAll) {
  for (int caller = 0; caller < 3; ++caller) {
    keep_taking(join(), permits(1, 3), 5s, single_waits);
    world.run_for(1700ms);
  }
  EXPECT_LE(time_to_finish(join().acquire(permits(3, 3))), 30s);
}

TEST_F(Fairness, CallersWhoHoldForLongerThanAReservationDoNotStarveATransfer) {
  Client& busy = join();
  queue_up(busy, names({"z"}));
  keep_taking(busy, names({"a"}), 5s, single_waits);
  world.run_for(2500ms);
  keep_taking(busy, names({"b"}), 5s, single_waits);
  Call& transfer = queue_up(join(), names({"a", "b"}));
  EXPECT_LE(time_to_finish(transfer), 25s);
}

TEST_F(Fairness, BusyNamesTheNamesThatWereHeld) {
  queue_up(join(), names({"b", "d"}));
  const auto refusal = [&](core::Names wanted, Millis wait) {
    return finish(join().acquire(names(std::move(wanted), wait))).error.value().message();
  };
  EXPECT_TRUE(refusal({"a", "b", "c", "d"}, 0ms).starts_with(R"("b", "d" are busy)"));
  EXPECT_TRUE(refusal({"c", "d"}, 50ms).starts_with(R"("d" is busy)"));
  queue_up(join(), names({"b", "c"}));
  EXPECT_TRUE(refusal({"a", "c"}, 0ms).starts_with(R"("c" is busy)"));
}

class PermitOrder : public Fairness, public ::testing::WithParamInterface<std::size_t> {};

TEST_P(PermitOrder, IsThatOfArrivalWhenSeveralFallFreeAtOnce) {
  Client& holder = join();
  Call& all = queue_up(holder, permits(4, 4));
  std::vector<Client*> clients;
  while (clients.size() < GetParam()) {
    clients.push_back(&join());
  }
  // The first client has the first callers, of which only one at a time has a ticket.
  std::vector<Call*> line;
  line.reserve(8);
  for (std::size_t at = 0; at < 8; ++at) {
    line.push_back(&queue_up(*clients[at < 3 ? 0 : at % clients.size()], permits(1, 4)));
  }
  holder.release(all);
  world.run_for(100ms);
  for (std::size_t at = 0; at < line.size(); ++at) {
    EXPECT_EQ(line[at]->granted(), at < 4) << at;
  }
}

INSTANTIATE_TEST_SUITE_P(Clients, PermitOrder, ::testing::Values(1, 2, 8));

TEST_F(Fairness, NoCallerIsGivenAPermitBeyondItsOwnSizeOfTheSemaphore) {
  Client& client = join();
  std::vector<Call*> calls;
  for (const int size : {100, 100, 2, 100}) {
    calls.push_back(&client.acquire(permits(1, size), [&client](Call& lease) { client.release(lease); }));
  }
  EXPECT_LT(finish(*calls[2]).lease->bid.places->front(), 2);
}

TEST_F(Fairness, APermitThatHasComeFromAHandleWakesItsWaiter) {
  Client& holder = join();
  queue_up(holder, permits(2, 2));
  Call& third = queue_up(holder, permits(1, 3));
  Call& waiter = queue_up(join(), permits(1, 3));
  world.run_for(5s);
  Call& handle = finish(holder.hand_over(core::Handover::Goal::detach, third));
  handle.handle.value().bid.permits = 0;
  Call& adopted = finish(holder.hand_over(core::Handover::Goal::adopt, handle));
  world.run_for(20ms);
  const Call& release = holder.release(adopted);
  EXPECT_LE(time_to_finish(waiter), 6ms);
  EXPECT_TRUE(release.succeeded());
}

TEST_F(Fairness, AWaiterForManyNamesThatHasUsedUpItsAttemptsStillClaimsThemOnceTheyAreFree) {
  occupy({0, 1, 2, 3, 4}, 2s);
  Client& client = join();
  std::vector<std::string> wanted(20);
  std::ranges::generate(wanted, [name = 'a']() mutable { return std::string(1, name++); });
  Call& call = client.acquire(names(core::Names(wanted)));
  for (int left = 2000; left > 0; --left) {
    client.post([&] { client.engine().on_notice(0, ":1", client.now()); });
    world.run_for(1ms);
  }
  EXPECT_TRUE(world.run_until([&] { return call.granted(); }, 50ms));
}

TEST_F(Fairness, NoWaiterSleepsBesideVacantPermits) {
  for (const int count : {1, 2}) {
    Client& holder = join();
    Client& twice = join();
    Client& between = join();
    Call& all = queue_up(holder, permits(4, 4));
    const std::array line{std::pair{&twice, &queue_up(twice, permits(1, 4))},
                          std::pair{&between, &queue_up(between, permits(count, 4))},
                          std::pair{&twice, &queue_up(twice, permits(1, 4))}};
    holder.release(all);
    world.run_for(30ms);
    for (const auto& [client, call] : line) {
      ASSERT_TRUE(call->granted());
      finish(client->release(*call));
    }
  }
}

TEST_F(Fairness, ACallerForAllPermitsIsNotStarvedByCallersForOne) {
  for (int caller = 0; caller < 6; ++caller) {
    keep_taking(join(), permits(1, 3), 20ms, single_waits);
  }
  keep_taking(join(), permits(3, 3), 20ms, transfer_waits);
  world.run_for(5s);
  EXPECT_GT(transfer_waits.size(), 45U);
  EXPECT_LT(std::ranges::max(transfer_waits), 100ms);
}

TEST_F(Fairness, SeveralPermitsAreFoundWhereTheyAreVacantOnTheSameNodes) {
  const auto occupy_permit = [&](int permit, std::initializer_list<core::Node> nodes) {
    for (const core::Node node : nodes) {
      world.server(node).data().set(keys::side_key(keys::permit, "a:") + std::to_string(permit), "stray", 60'000);
    }
  };
  occupy_permit(0, {0, 1});
  occupy_permit(1, {0, 1, 2});
  occupy_permit(2, {0, 1, 2, 3, 4});
  Request request = permits(2, 4);
  request.wait = 0ms;
  const Call& lease = finish(join().acquire(request));
  ASSERT_TRUE(lease.granted());
  EXPECT_EQ(*lease.lease->bid.places, (std::vector{0, 3}));
  EXPECT_TRUE(finish(join().acquire(request)).failed_with(Errc::busy));
}

}  // namespace
}  // namespace redlock::sim
