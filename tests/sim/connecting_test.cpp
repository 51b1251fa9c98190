// Calls that have to wait for connections: a new client's, and those whose connections are dropped or reset.

#include <set>
#include <string>

#include "admin/calls.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

class Connecting : public Story {
 protected:
  using Goal = core::Handover::Goal;

  /// A round trip to it takes 200 ms.
  static constexpr Traits distant{.distance = 99ms};

  template <class Fault>
  void on_each_link(Client& client, Fault fault) {
    for (core::Node node = 0; node < world.size(); ++node) {
      fault(client.link(node));
    }
  }

  /// A client whose handshakes end after `span` and a round trip.
  Client& add_slow_client(Duration span, const Traits& traits = {}) {
    Client& client = world.add_client(traits);
    on_each_link(client, [&](Link& link) { link.partition(span); });
    return client;
  }

  void freeze_all(Duration span) {
    for (core::Node node = 0; node < world.size(); ++node) {
      world.freeze(node, span);
    }
  }

  std::size_t nodes_with_key() {
    const auto has_key = [&](core::Node node) { return world.server(node).data().pttl("a") > 0; };
    return core::NodeSet::first(world.size()).where(has_key).size();
  }
};

class NewClient : public Connecting {
 protected:
  // The first client loads the scripts.
  NewClient() { join(); }
};

TEST_F(NewClient, HasAllOfNodeTimeoutOnceAQuorumHasConnected) {
  // The handshake and the lock take 499 ms each.
  Client& client = add_slow_client(3s, {.distance = 248500us});
  Call& call = client.acquire(fenced_lock());
  EXPECT_EQ(time_to_finish(call), 3s + 998ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(NewClient, IsGrantedWhateverItsWaitAndWithAnOutageWaitOfZero) {
  core::Request impatient = lock();
  impatient.outage_wait = 0ms;
  for (const core::Request& request : {lock(), lock(3s, 1ms), impatient}) {
    Client& client = add_slow_client(1s, distant);
    // The quorum gives the node that never answers 30 ms.
    client.link(4).partition(1h);
    Call& call = client.acquire(request);
    EXPECT_EQ(time_to_finish(call), 1s + 200ms + 30ms + 200ms);
    ASSERT_TRUE(call.granted());
    finish(client.release(call));
  }
}

TEST_F(NewClient, WaitsForTheDistantNodesThatItsQuorumNeeds) {
  world.stop(4);
  Client& client = world.add_client({.expiry = Expiry::watched});
  client.link(2).partition(1s);
  client.link(3).partition(1s);
  Call& call = client.acquire(lock());
  EXPECT_LE(time_to_finish(call), 1s + 2ms + 30ms + 2ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(NewClient, KeepsToAnOutageWait) {
  core::Request request = lock();
  request.outage_wait = 200ms;
  EXPECT_EQ(time_to_finish(add_slow_client(1s).acquire(request)), 200ms);
}

TEST_F(NewClient, InspectsAndAdopts) {
  Client& holder = join();
  Call& detach = finish(holder.hand_over(Goal::detach, finish(holder.acquire(lock(30s)))));

  Client& reader = add_slow_client(1s, distant);
  const auto report = admin::inspect(reader.dispatcher(), "a");
  EXPECT_EQ(time_to_finish(reader.query(report, 1)), 1400ms);
  EXPECT_EQ(report->take_result().value().state, LockState::held);

  Call& adoption = add_slow_client(1s, distant).hand_over(Goal::adopt, detach);
  EXPECT_EQ(time_to_finish(adoption), 1400ms);
  EXPECT_TRUE(adoption.granted());
}

TEST_F(NewClient, GivesSilentNodesFourSecondsOnceAndThenOnlyNodeTimeout) {
  Client& client = add_slow_client(1h);
  Call& first = client.acquire(lock());
  EXPECT_EQ(time_to_finish(first), 4s);
  ASSERT_TRUE(first.failed_with(Errc::unavailable));
  EXPECT_NE(first.error->message().find("it does not answer"), std::string::npos) << first.error->message();

  world.run_for(1s);
  EXPECT_EQ(time_to_finish(client.acquire(lock())), 500ms);
}

TEST_F(NewClient, DoesNotWaitForNodesThatRefuse) {
  for (const core::Node node : {0U, 1U, 2U}) {
    world.stop(node);
  }
  Call& call = world.add_client().acquire(lock());
  EXPECT_EQ(time_to_finish(call), 2ms);
  EXPECT_TRUE(call.failed_with(Errc::unavailable));
}

TEST_F(NewClient, IsReadyWithAQuorumAndOtherwiseSaysWhetherWaitingCanHelp) {
  world.server(0).defect = world.server(1).defect = Defect::evicts;
  Client& client = world.add_client();
  Call& ready = client.wait_ready(1s);
  EXPECT_EQ(time_to_finish(ready), 2ms);
  EXPECT_TRUE(ready.succeeded());
  EXPECT_EQ(client.engine().stats().nodes[1].state, NodeState::misconfigured);

  world.stop(2);
  Call& waiting = world.add_client().wait_ready(1s);
  EXPECT_EQ(time_to_finish(waiting), 1s);
  EXPECT_TRUE(waiting.failed_with(Errc::unavailable));

  world.server(3).defect = Defect::evicts;
  Call& hopeless = world.add_client().wait_ready(1s);
  EXPECT_LE(time_to_finish(hopeless), 4ms);
  EXPECT_TRUE(hopeless.failed_with(Errc::misconfigured));
}

TEST_F(NewClient, WaitsOutTheGuardBesideAMisconfiguredNode) {
  world.server(0).defect = Defect::evicts;
  restart(1);
  restart(2);
  Call& ready = world.add_client().wait_ready(forever);
  EXPECT_GT(time_to_finish(ready), 1min);
  EXPECT_TRUE(ready.succeeded());
}

class Dropped : public Connecting {
 protected:
  // Silence for 200 ms, a round trip and 30 ms, the test and 30 ms, a millisecond for the clean-ups, and the handshake.
  static constexpr Duration time_to_replace = 200ms + 32ms + 32ms + 1ms + 2ms;

  // It leaves out the microseconds that the bytes of a command add to the silence.
  Duration millis_to_finish(Call& call) { return std::chrono::floor<Millis>(time_to_finish(call)); }

  void drop(bool resets = false) {
    on_each_link(client, [&](Link& link) { link.drop(resets); });
  }

  Call& hold(Millis ttl = 3s) {
    Call& lease = finish(client.acquire(lock(ttl)));
    world.run_for(10ms);
    return lease;
  }

  std::string value_on_first_node(std::string_view key) {
    const std::string* const value = world.server(0).data().get(key);
    return value ? *value : "";
  }

  Client& client = join_and_lock();
};

// The readings of the nodes' clocks are then too old for a fence, so the fenced try sends only the health checks.
TEST_F(Dropped, WhileTheProcessWasFrozenDelayASingleTryByAQuarterOfASecond) {
  for (const core::Request& request : {lock(), fenced_lock()}) {
    client.pause(1h);
    drop();
    world.run_for(1h - 1s);
    Call& call = client.acquire(request);
    EXPECT_EQ(millis_to_finish(call), 1s + time_to_replace + 2ms);
    ASSERT_TRUE(call.granted());
    finish(client.release(call));
  }
}

TEST_F(Dropped, WhileTheClockStoodStillAreFoundAsSoonEachTime) {
  core::Request impatient = lock();
  impatient.outage_wait = 0ms;
  for (const core::Request& request : {lock(), lock(3s, 30s), fenced_lock(), impatient}) {
    drop();
    Call& call = client.acquire(request);
    EXPECT_EQ(millis_to_finish(call), time_to_replace + 2ms);
    ASSERT_TRUE(call.granted());
    finish(client.release(call));
  }
}

TEST_F(Dropped, DoNotFailTheTryOfADistantClient) {
  Client& far = world.add_client(distant);
  world.run_for(1s);
  on_each_link(far, [](Link& link) { link.drop(); });
  Call& call = far.acquire(lock());
  EXPECT_EQ(millis_to_finish(call), time_to_replace + (4 * 198ms) + 2ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(Dropped, DoNotFailATryWhoseTimeWouldEndBeforeTheTests) {
  Client& far = world.add_client({.distance = 199ms});
  world.run_for(1s);
  on_each_link(far, [](Link& link) { link.drop(); });
  EXPECT_TRUE(finish(far.acquire(lock())).granted());
}

// A path that loses only large packets passes every test, and no handshake.
TEST_F(Dropped, InOneHandshakeAfterAnotherAreNotReplacedWithoutRest) {
  Client& newcomer = world.add_client();
  std::size_t openings = 0;
  for (const Time end = world.now() + 4s; world.now() < end; world.run_for(500us)) {
    if (newcomer.link(0).openings().size() != openings) {
      openings = newcomer.link(0).openings().size();
      on_each_link(newcomer, [](Link& link) { link.drop(); });
    }
  }
  EXPECT_EQ(openings, 2U);
}

TEST_F(Dropped, InTheMiddleOfTheFirstHandshakeAreFoundToo) {
  Client& newcomer = world.add_client();
  world.run_for(500us);
  on_each_link(newcomer, [](Link& link) { link.drop(); });
  Call& call = newcomer.acquire(lock());
  EXPECT_LT(millis_to_finish(call), 600ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(Dropped, AreFoundBesideANodeThatIsFrozen) {
  drop();
  world.freeze(0, 1h);
  Call& call = client.acquire(lock());
  EXPECT_EQ(millis_to_finish(call), time_to_replace + 30ms + 2ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(Dropped, AndAnsweredWithResetsCostTwoRoundTrips) {
  world.run_for(1s);
  drop(true);
  Call& call = client.acquire(lock());
  EXPECT_EQ(millis_to_finish(call), 6ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(Dropped, AreReplacedForNoticesToo) {
  Client& holder = join();
  Call& lease = finish(holder.acquire(lock()));
  drop();
  Call& next = client.acquire(lock(3s, forever));
  world.run_for(400ms);
  holder.release(lease);
  EXPECT_LE(millis_to_finish(next), 4ms);
}

TEST_F(Dropped, CostNoLeaseThatHasTimeLeft) {
  const Call& lease = hold();
  client.pause(2200ms);
  drop();
  world.run_for(10s);
  EXPECT_TRUE(lease.held());
}

TEST_F(Dropped, FailNoCallOnALease) {
  Call& lease = hold(30s);
  const auto after_drop = [&](Call& call, Duration rounds) -> Call& {
    drop();
    EXPECT_EQ(millis_to_finish(call), time_to_replace + rounds);
    EXPECT_TRUE(call.succeeded());
    world.run_for(10ms);
    return call;
  };
  after_drop(client.extend(lease, 30s), 2ms);
  Call& detach = after_drop(client.hand_over(Goal::detach, lease), 4ms);
  after_drop(client.hand_over(Goal::renew, detach), 2ms);
  Call& adopted = after_drop(client.hand_over(Goal::adopt, detach), 2ms);
  Call& reader = after_drop(client.hand_over(Goal::downgrade, adopted), 2ms);
  after_drop(client.release(reader), 2ms);
  EXPECT_EQ(nodes_with_key(), 0U);
}

TEST_F(Dropped, DoNotFailAnOperatorsCall) {
  hold();
  drop();
  const auto report = admin::inspect(client.dispatcher(), "a");
  EXPECT_EQ(millis_to_finish(client.query(report, 1)), time_to_replace + 2ms);
  EXPECT_EQ(report->take_result().value().state, LockState::held);
}

TEST_F(Dropped, HoldBackAReleaseOnlyWhileAQuorumMayYetConnect) {
  Call& lease = hold(30s);
  world.stop(3);
  world.stop(4);
  client.link(0).reset(true);
  client.link(0).partition(1h);
  world.freeze(1, 1h);
  // Node 1 falls behind 500 ms after this is sent, and node 0 could then make no quorum.
  client.query(admin::inspect(client.dispatcher(), "a"), 1);
  world.run_for(100ms);
  client.release(lease);
  world.run_for(390ms);
  EXPECT_TRUE(world.server(2).data().exists("a"));
  world.run_for(20ms);
  EXPECT_FALSE(world.server(2).data().exists("a"));
}

TEST_F(Dropped, LoseNoReleaseOfAClientThatCloses) {
  Call& lease = hold(30s);
  drop();
  client.release(lease);
  finish(client.close());
  EXPECT_EQ(nodes_with_key(), 0U);
}

// In these the first round has run, and only its replies are lost.

TEST_F(Dropped, UnderASetThatHasRunDoNotLeaveItsKeyInTheWay) {
  on_each_link(client, [](Link& link) { link.lose_replies(); });
  Call& call = client.acquire(lock());
  world.run_for(10ms);
  ASSERT_EQ(nodes_with_key(), 5U);
  drop();
  EXPECT_EQ(millis_to_finish(call), time_to_replace - 10ms + 2ms);
  EXPECT_TRUE(call.granted());
}

TEST_F(Dropped, UnderAnAdoptionThatHasRunDoNotSpendTheHandle) {
  Call& detach = finish(client.hand_over(Goal::detach, hold()));
  world.run_for(10ms);
  on_each_link(client, [](Link& link) { link.lose_replies(); });
  Call& adoption = client.hand_over(Goal::adopt, detach);
  world.run_for(10ms);
  drop();
  ASSERT_TRUE(finish(adoption).granted());

  // A node ignores a renewal whose version is not above its record's, and a record that stands still is dropped.
  const std::string adopted = value_on_first_node("__redlock__:record:a");
  ASSERT_TRUE(finish(client.extend(adoption, 3s)).succeeded());
  world.run_for(10ms);
  EXPECT_NE(value_on_first_node("__redlock__:record:a"), adopted);
}

TEST_F(Dropped, UnderAnAdoptionLeaveNoTokenOnANodeThatReconnectsLate) {
  Call& detach = finish(client.hand_over(Goal::detach, hold(30s)));
  world.run_for(10ms);
  on_each_link(client, [](Link& link) { link.lose_replies(); });
  Call& adoption = client.hand_over(Goal::adopt, detach);
  world.run_for(10ms);
  drop();
  client.link(4).partition(600ms);
  ASSERT_TRUE(finish(adoption).granted());
  world.run_for(1s);
  finish(client.release(adoption));
  world.run_for(10ms);
  EXPECT_EQ(nodes_with_key(), 0U);
}

// If both tries had one token, a first swap that lands after others have had the lock would give it to a vacant key.
// A second swap behind that would then make the handle good there.
TEST_F(Dropped, UnderADetachLeaveAFirstSwapThatTheSecondCannotFollow) {
  Call& lease = hold(30s);
  on_each_link(client, [](Link& link) { link.stall(2s); });
  Call& detach = client.hand_over(Goal::detach, lease);
  std::set<std::string> tokens;
  const auto note_token = [&] { tokens.insert(value_on_first_node("a")); };
  for (const Time end = world.now() + 1s; world.now() < end; world.run_for(500us)) {
    note_token();
  }
  ASSERT_TRUE(detach.succeeded());
  ASSERT_EQ(tokens.size(), 3U);  // The lease's, the repeated first swap's and the handle's.

  finish(client.release(finish(client.hand_over(Goal::adopt, detach))));
  world.run_for(1100ms);
  ASSERT_EQ(nodes_with_key(), 5U) << "the late swap has not landed";
  note_token();
  EXPECT_EQ(tokens.size(), 4U);
}

TEST_F(Dropped, UnderAReleaseThatHasRunDoNotReportALoss) {
  Call& lease = hold();
  on_each_link(client, [](Link& link) { link.lose_replies(); });
  const Call& release = finish(client.release(lease));
  ASSERT_TRUE(release.failed_with(Errc::unavailable));
  EXPECT_TRUE(release.error->message().starts_with("the lease's keys are gone"));
  EXPECT_EQ(nodes_with_key(), 0U);
}

TEST_F(Dropped, ThatWereOnlySlowStillRunTheCleanUpAfterItsSet) {
  on_each_link(client, [](Link& link) { link.stall(1s); });
  Call& call = finish(client.acquire(lock(30s)));
  ASSERT_TRUE(call.granted());
  ASSERT_EQ(client.link(0).openings().size(), 2U);
  finish(client.release(call));

  world.run_for(1s);
  EXPECT_EQ(nodes_with_key(), 0U);
  EXPECT_FALSE(world.server(0).has_records());
}

class NotDropped : public Dropped {
 protected:
  void TearDown() override {
    on_each_link(client, [](Link& link) { EXPECT_EQ(link.openings().size(), 1U); });
    Dropped::TearDown();
  }
};

TEST_F(NotDropped, AFreezeCostsNoTimeAndNoLease) {
  const Call& lease = hold(30s);
  // The lease is lost 26.698 s after its SET.
  client.pause(26680ms);
  world.run_for(27s);
  EXPECT_TRUE(lease.held());

  client.pause(1h);
  world.run_for(1h - 1s);
  core::Request other = lock();
  other.names = core::Names("b");
  EXPECT_EQ(millis_to_finish(client.acquire(other)), 1s + 2ms);
  EXPECT_TRUE(client.link(0).tests().empty());
}

TEST_F(NotDropped, AProcessThatKeepsStallingOpensNoConnection) {
  for (int stalls = 0; stalls < 50; ++stalls) {
    // This stall comes between the turn and the sending, so the process next finds a command that is long overdue.
    on_each_link(client, [](Link& link) { link.stall(400ms); });
    Call& call = client.acquire(lock());
    world.run_for(1us);
    client.pause(400ms);
    ASSERT_TRUE(finish(call).granted());
    finish(client.release(call));
  }
  EXPECT_TRUE(client.link(0).tests().empty());
}

TEST_F(NotDropped, FrozenNodesFailACallInNodeTimeoutAndGetItsCleanUp) {
  freeze_all(3s);
  Call& call = client.acquire(lock(30s));
  EXPECT_EQ(millis_to_finish(call), 500ms);
  EXPECT_TRUE(call.failed_with(Errc::unavailable));
  world.run_for(10s);
  EXPECT_EQ(nodes_with_key(), 0U);
}

TEST_F(NotDropped, SlowNodesAreTestedOnceInTenSecondsAtMost) {
  const Time start = world.now();
  while (world.now() < start + 30s) {
    freeze_all(400ms);
    finish(client.release(finish(client.acquire(lock()))));
  }
  EXPECT_EQ(client.link(0).tests().size(), 3U);
}

TEST_F(NotDropped, ASilentMinorityIsNotTested) {
  world.freeze(0, 3s);
  world.freeze(1, 3s);
  hold();
  world.run_for(10s);
  EXPECT_TRUE(client.link(0).tests().empty());
}

TEST_F(NotDropped, ALargeCommandGetsTimeToReachTheNodes) {
  std::vector<std::string> names;
  for (char letter = 'b'; letter <= 'k'; ++letter) {
    names.emplace_back(4000, letter);
  }
  core::Request large = lock();
  large.names = core::Names(names);
  on_each_link(client, [](Link& link) { link.stall(450ms); });
  EXPECT_TRUE(finish(client.acquire(large)).granted());
  EXPECT_TRUE(client.link(0).tests().empty());
}

}  // namespace
}  // namespace redlock::sim
