// When a dead holder's lock is free, for a waiter, a running client and a new one.

#include <algorithm>

#include "protocol/keys.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

using core::Kind;

class DeadHolder : public Story, public ::testing::WithParamInterface<Kind> {
 protected:
  // A writer is the rival of a reader.
  static core::Request request(Kind kind, Millis wait) {
    core::Request wanted = lock(3s, wait, kind);
    wanted.permits = kind == Kind::permit ? 1 : 0;
    return wanted;
  }

  static core::Request rival(Millis wait) {
    return request(GetParam() == Kind::shared ? Kind::exclusive : GetParam(), wait);
  }

  Call& hold(Client& holder) { return finish(holder.acquire(request(GetParam(), 0s))); }

  // Returns when its last renewal was sent.
  Time die_after_a_renewal(Client& holder, const Call& lease) {
    const std::size_t before = lease.renewals.size();
    world.run_until([&] { return lease.renewals.size() > before; }, 2s);
    holder.crash();
    return lease.renewals.at(before) - 2ms;
  }

  Time hold_and_die(const Traits& traits = {}) {
    Client& holder = join(traits);
    return die_after_a_renewal(holder, hold(holder));
  }

  Client& running_client() {
    Client& client = join();
    world.run_for(10s);
    return client;
  }

  void run_until(Time time) { world.run_for(time - world.now()); }

  static std::ptrdiff_t stays_logged(const Client& client) {
    return std::ranges::count_if(client.log(), [](const std::string& line) { return line.starts_with("staying for"); });
  }

  // The ttl and its drift.
  static constexpr Duration watch = 3032ms;
};

TEST_P(DeadHolder, IsFreeForAWaiterOneTtlAfterItsLastRenewal) {
  Client& holder = join();
  const Call& lease = hold(holder);
  Call& waiter = join().acquire(rival(1min));
  world.run_for(5s);
  const Time renewed = die_after_a_renewal(holder, lease);
  ASSERT_TRUE(finish(waiter).granted());
  EXPECT_GE(world.now(), renewed + watch);
  // The waiter looks a hundredth of the ttl after the renewal is due.
  EXPECT_LE(world.now(), renewed + watch + 50ms);
}

TEST_P(DeadHolder, IsFreeForARunningClientOneTtlAfterItsRefusal) {
  Client& client = running_client();
  const Time renewed = hold_and_die();
  world.run_for(100ms);
  ASSERT_TRUE(finish(client.acquire(rival(0s))).failed_with(Errc::busy));
  // A plain SET takes another round trip to read the record.
  world.run_for(watch + 2ms);
  ASSERT_LT(world.now(), renewed + 3200ms);
  EXPECT_EQ(time_to_finish(client.acquire(rival(0s))), 2ms);
  EXPECT_TRUE(client.calls().back().granted());
}

TEST_P(DeadHolder, IsFreeForTheFirstTryOfARunningClientAfterOneAndAHalfTtls) {
  Client& client = running_client();
  run_until(hold_and_die() + 4500ms);
  EXPECT_EQ(time_to_finish(client.acquire(rival(0s))), 2ms);
  EXPECT_TRUE(client.calls().back().granted());
}

TEST_P(DeadHolder, IsSoEvenWithAShortTtlAndNoRenewal) {
  Client& client = running_client();
  for (int round = 0; round < 8; ++round) {
    world.run_for(5250ms);
    Client& holder = join();
    core::Request brief = request(GetParam(), 0s);
    brief.terms = {.ttl = 600ms, .stop_margin = 60ms};
    ASSERT_TRUE(finish(holder.acquire(brief)).granted());
    holder.crash();
    world.run_for(900ms);
    Call& next = client.acquire(rival(0s));
    EXPECT_EQ(time_to_finish(next), 2ms);
    ASSERT_TRUE(next.granted());
    finish(client.release(next));
  }
}

TEST_P(DeadHolder, IsBusyAtOnceForARunningClientBeforeThatAndSaysForHowLong) {
  Client& client = running_client();
  const Time renewed = hold_and_die();
  run_until(renewed + 3300ms);
  Call& refused = client.acquire(rival(0s));
  EXPECT_LE(time_to_finish(refused), 4ms);
  ASSERT_TRUE(refused.failed_with(Errc::busy));
  EXPECT_NE(refused.error->message().find("Only a record blocks it, for up to"), std::string::npos);
  EXPECT_EQ(client.engine().stats().blocked_by_record, 1U);
  world.run_for(refused.error->retry_after().value());
  EXPECT_LE(world.now(), renewed + 4500ms);
  EXPECT_TRUE(finish(client.acquire(rival(0s))).granted());
  EXPECT_EQ(stays_logged(client), 0);
}

TEST_P(DeadHolder, IsFreeForATryThatIsUnderWayWhenTheWatchEnds) {
  Client& client = running_client();
  run_until(hold_and_die() + 3300ms);
  core::Request claim = rival(0s);
  claim.payload = "makes it a claim";
  world.run_for(finish(client.acquire(claim)).error.value().retry_after().value() - 2500us);
  EXPECT_TRUE(finish(client.acquire(claim)).granted());
}

TEST_P(DeadHolder, IsBusyForANewClientWhileItsKeyLives) {
  hold_and_die();
  world.run_for(2s);
  Call& refused = join().acquire(rival(500ms));
  EXPECT_LE(time_to_finish(refused), 502ms);
  EXPECT_TRUE(refused.failed_with(Errc::busy));
}

TEST_P(DeadHolder, MakesANewClientStayForOneTtlWhateverItsClockSaid) {
  for (const Duration error : {Duration(0), Duration(std::chrono::years(1)), -Duration(std::chrono::years(1))}) {
    hold_and_die({.wall_error = error});
    world.run_for(1min);
    Client& job = join();
    Call& call = job.acquire(rival(0s));
    const Duration waited = time_to_finish(call);
    ASSERT_TRUE(call.granted());
    EXPECT_GE(waited, watch);
    EXPECT_LE(waited, watch + 8ms);
    EXPECT_EQ(stays_logged(job), 1);
    finish(job.release(call));
    job.crash();
  }
}

TEST_P(DeadHolder, MakesAClientThatWasFrozenStay) {
  Client& client = running_client();
  client.pause(1min);
  hold_and_die();
  world.run_for(1min);
  EXPECT_TRUE(finish(client.acquire(rival(0s))).granted());
  EXPECT_EQ(stays_logged(client), 1);
}

TEST_P(DeadHolder, GoesToTheFirstOfSeveralThatStay) {
  hold_and_die();
  world.run_for(1min);
  std::vector<Call*> calls(3);
  std::ranges::generate(calls, [&] { return &join().acquire(rival(0s)); });
  EXPECT_TRUE(finish(*calls[0]).granted());
  EXPECT_TRUE(finish(*calls[1]).failed_with(Errc::busy));
  EXPECT_TRUE(finish(*calls[2]).failed_with(Errc::busy));
}

TEST_P(DeadHolder, ThatIsAliveEndsAStayWithItsNextRenewal) {
  Client& holder = join();
  const Call& lease = hold(holder);
  world.step_every_clock(1h);
  Client& job = join();
  Call& call = job.acquire(rival(0s));
  // It renews after a second, and the job polls at least once a second.
  EXPECT_LT(time_to_finish(call), 2s);
  EXPECT_TRUE(call.failed_with(Errc::busy));
  EXPECT_TRUE(lease.lost);
  EXPECT_EQ(stays_logged(job), 1);
}

TEST_P(DeadHolder, EndsAStayWhenItsRecordMovesEvenWithNoKey) {
  Client& holder = join();
  hold(holder);
  world.step_every_clock(1h);
  world.setup.tamper = [](core::Batch& batch, testing::Keyspace& data) {
    for (const std::string& key : batch.is<core::command::Claim>() ? data.keys() : std::vector<std::string>()) {
      if (key == "a" || key.starts_with(keys::side_key(keys::permit))) {
        data.del(key);
      }
    }
  };
  Call& call = join().acquire(rival(0s));
  EXPECT_LT(time_to_finish(call), 2s);
  EXPECT_TRUE(call.failed_with(Errc::busy));
}

TEST_P(DeadHolder, IsWatchedInTurnsByProcessesThatAreCutShort) {
  hold_and_die();
  world.run_for(1min);
  Client& stopped = join();
  const Call& first = stopped.acquire(rival(0s));
  world.run_for(1s);
  stopped.cancel(first);
  finish(stopped.close());
  EXPECT_TRUE(first.failed_with(Errc::cancelled));

  Client& killed = join();
  killed.acquire(rival(0s));
  world.run_for(1500ms);
  killed.crash();
  world.run_for(1min);

  Call& last = join().acquire(rival(0s));
  const Duration waited = time_to_finish(last);
  EXPECT_TRUE(last.granted());
  EXPECT_GE(waited, watch - 2500ms);
  EXPECT_LE(waited, watch - 1900ms);
}

TEST_P(DeadHolder, IsNeverFreeUnderWatchedForProcessesThatTryOnce) {
  world.setup.config.expiry = Expiry::watched;
  hold_and_die();
  for (int job = 0; job < 3; ++job) {
    world.run_for(1h);
    Client& client = join();
    EXPECT_LE(time_to_finish(client.acquire(rival(0s))), 4ms);
    EXPECT_TRUE(client.calls().back().failed_with(Errc::busy));
    finish(client.close());
  }
  EXPECT_TRUE(finish(join().acquire(rival(4s))).granted());
}

TEST_P(DeadHolder, LeavesNoRecordIfItsLeaseRunsOutWhileItsClientLives) {
  core::Request once = request(GetParam(), 0s);
  once.terms.auto_renew = false;
  const Call& lease = finish(join().acquire(once));
  run_until(lease.valid_until + 32ms);
  EXPECT_TRUE(world.server(0).has_records());
  world.run_for(1ms);
  EXPECT_FALSE(world.server(0).has_records());
}

INSTANTIATE_TEST_SUITE_P(Kind, DeadHolder, ::testing::Values(Kind::exclusive, Kind::shared, Kind::permit));

using Sweeps = Story;

TEST_F(Sweeps, ReadNoHealthyLeaseAndShareTheWorkOfALargeCrash) {
  std::size_t reported = 0;
  world.setup.distort = [&](const core::BatchReply& answer) {
    const auto* const swept = std::get_if<core::Swept>(&answer.replies.front());
    reported += swept ? swept->overdue.size() : 0;
  };
  for (int bystander = 0; bystander < 5; ++bystander) {
    join();
  }
  Client& holder = join();
  constexpr std::size_t leases = 600;
  for (std::size_t name = 0; name < leases; ++name) {
    holder.acquire({.names = {std::to_string(name)}, .terms = {.ttl = 3s, .stop_margin = 300ms}});
  }
  world.run_for(5s);
  EXPECT_EQ(reported, 0U);
  holder.crash();
  world.run_for(4500ms);
  EXPECT_FALSE(world.server(0).has_records());
  // Only the last few are reported to every client.
  EXPECT_GE(reported, leases * world.size());
  EXPECT_LT(reported, leases * world.size() * 3 / 2);
}

TEST_F(Sweeps, ReadALargeCrashOnePageAtATime) {
  std::size_t pages = 0;
  world.setup.distort = [&](const core::BatchReply& answer) {
    const auto* const swept = std::get_if<core::Swept>(&answer.replies.front());
    pages += swept && !swept->overdue.empty() ? 1 : 0;
  };
  world.setup.config.max_ttl = 30s;
  Client& bystander = join();
  ASSERT_TRUE(finish(bystander.acquire(lock(30s, 1min))).granted());
  Client& holder = join();
  for (int name = 0; name < 200; ++name) {
    holder.acquire({.names = {std::to_string(name)}, .wait = 1s, .terms = {.ttl = 30s}});
  }
  world.run_for(1s);
  holder.crash();
  ASSERT_TRUE(world.run_until([&] { return pages == world.size(); }, 15s));
  for (std::size_t page = 2; page <= 3; ++page) {
    world.run_for(11ms);
    EXPECT_EQ(pages, (page - 1) * world.size());
    world.run_for(5ms);
    EXPECT_EQ(pages, page * world.size());
  }
}

TEST_F(Sweeps, KeepUpWithALeaseThatBeganUnderAShorterPace) {
  for (int round = 0; round < 8; ++round) {
    Client& bystander = join();
    world.run_for(10s + (round * 250ms));
    Client& holder = join();
    finish(holder.release(finish(holder.acquire(lock(100ms)))));
    ASSERT_TRUE(finish(holder.acquire(lock(6s))).granted());
    holder.crash();
    world.run_for(9s);
    EXPECT_FALSE(world.server(0).has_records());
    bystander.crash();
  }
}

TEST_F(Sweeps, LetEachNewClientStayForADeadHoldersPermit) {
  core::Request permit = lock(3s, 0s, Kind::permit);
  permit.permits = 2;
  Client& holder = join();
  ASSERT_TRUE(finish(holder.acquire(permit)).granted() && finish(holder.acquire(permit)).granted());
  holder.crash();
  world.run_for(1min);
  Call& first = join().acquire(permit);
  Call& second = join().acquire(permit);
  EXPECT_TRUE(finish(first).granted());
  EXPECT_TRUE(finish(second).granted());
}

TEST_F(Sweeps, LetAStayEndAfterOneGuardAtMost) {
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).data().set(keys::side_key(keys::record, "a"), "unreadable");
  }
  Call& call = join().acquire(lock());
  const Duration stayed = time_to_finish(call) - 4ms;
  EXPECT_GE(stayed, world.setup.config.guard_period());
  EXPECT_LE(stayed, world.setup.config.guard_period() + 4ms);
  EXPECT_TRUE(call.failed_with(Errc::busy));
}

}  // namespace
}  // namespace redlock::sim
