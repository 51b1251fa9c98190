// When a node that may have lost its data votes again, and what it gets back of the fence floors.

#include <algorithm>

#include "protocol/keys.hpp"
#include "sim/story.hpp"

namespace redlock::sim {
namespace {

class Stamps : public Story {
 protected:
  static Millis guard_left(Client& client) { return client.engine().stats().nodes.at(0).guard_left; }

  // A process that tries once and exits.
  const Call& run_job(const core::Request& request = lock()) {
    Client& client = world.add_client();
    Call& call = finish(client.acquire(request));
    if (call.granted()) {
      finish(client.release(call));
    }
    finish(client.close());
    return call;
  }

  Duration time_to_run_job() {
    const Time start = world.now();
    const Call& call = run_job();
    EXPECT_TRUE(call.granted());
    return call.ended.value() - start;
  }

  void cut_over_all() {
    for (core::Node node = 0; node < world.size(); ++node) {
      world.cut_over(node);
    }
  }

  void restart_all() {
    for (core::Node node = 0; node < world.size(); ++node) {
      restart(node);
    }
  }

  core::NodeTime shared_floor(core::Node node) {
    return world.server(node).data().zscore(keys::side_key(keys::floors), "").value_or(0);
  }

  const Duration guard = world.setup.config.guard_period();
};

TEST_F(Stamps, TheFirstJobStaysForNodesThatHaveLongBeenUpAndTheNextDoesNot) {
  cut_over_all();
  const Duration waited = time_to_run_job();
  EXPECT_GE(waited, guard);
  EXPECT_LE(waited, guard + 10ms);
  EXPECT_EQ(std::ranges::count_if(world.clients().back().log(),
                                  [](const std::string& line) { return line.starts_with("staying for 60.7 s"); }),
            1);
  EXPECT_EQ(time_to_run_job(), 4ms);
}

TEST_F(Stamps, WaitReadyStaysToo) {
  cut_over_all();
  Call& call = join().wait_ready(1s);
  EXPECT_GT(time_to_finish(call), guard - 10ms);
  EXPECT_TRUE(call.succeeded());
}

TEST_F(Stamps, OneOfSeveralJobsThatStayTogetherIsGranted) {
  world.setup.jitter = 2ms;
  for (int round = 0; round < 10; ++round) {
    cut_over_all();
    std::vector<Call*> calls(4);
    std::ranges::generate(calls, [&] { return &world.add_client().acquire(lock()); });
    EXPECT_EQ(std::ranges::count_if(calls, [&](Call* call) { return finish(*call).granted(); }), 1);
    std::ranges::for_each(world.clients(), &Client::crash);
  }
}

TEST_F(Stamps, OutageWaitEndsAStayAndTheNextJobGoesOnFromThere) {
  cut_over_all();
  core::Request impatient = lock();
  impatient.outage_wait = 41s;
  const Call& call = run_job(impatient);
  EXPECT_TRUE(call.failed_with(Errc::unavailable));
  EXPECT_EQ(call.ended, 41s);
  world.step_every_clock(1h);
  const Duration waited = time_to_run_job();
  EXPECT_GE(waited, guard - 41s);
  EXPECT_LE(waited, guard - 41s + 20ms);
}

TEST_F(Stamps, NobodyStaysForNodesThatHaveJustStarted) {
  restart_all();
  world.run_for(30s);
  const Call& call = run_job(lock(3s, 1s));
  EXPECT_TRUE(call.failed_with(Errc::unavailable));
  EXPECT_EQ(call.ended, 31s);
}

TEST_F(Stamps, NorDoesAClientThatHasSeenThemVote) {
  Client& client = join();
  cut_over_all();
  world.run_for(1s);
  Call& call = client.acquire(lock(3s, 1s));
  EXPECT_EQ(time_to_finish(call), 1s);
  EXPECT_TRUE(call.failed_with(Errc::unavailable));
}

TEST_F(Stamps, NorAnyUnderWatched) {
  world.setup.config.expiry = Expiry::watched;
  cut_over_all();
  EXPECT_TRUE(run_job().failed_with(Errc::unavailable));
  EXPECT_LT(world.now(), 1s);
}

TEST_F(Stamps, NoStepOfAnyClockShortensTheGuard) {
  restart_all();
  world.step_every_clock(1h);
  Call& call = join().acquire(lock());
  world.run_for(10s);
  world.step_every_clock(1h);
  EXPECT_TRUE(finish(call).granted());
  EXPECT_GE(world.now(), guard);
}

TEST_F(Stamps, AClientThatTakesNoLockWatchesForTheOthers) {
  restart_all();
  join();
  world.run_for(guard);
  EXPECT_EQ(time_to_run_job(), 4ms);
}

TEST_F(Stamps, TheGuardLastsForTheLongestMaxTtlOfAnyClient) {
  ASSERT_TRUE(finish(join({.max_ttl = 10min}).acquire(lock())).granted());
  restart(0);
  Client& client = join();
  EXPECT_GT(guard_left(client), 10min);
  world.run_for(607s);
  EXPECT_EQ(guard_left(client), 0s);
}

TEST_F(Stamps, AClientThatOthersHaveCrowdedOutOfTheCountSeesNoRollback) {
  Client& client = join();
  testing::Keyspace& data = world.server(0).data();
  for (int other = 2; other < 4100; ++other) {
    data.zadd(keys::side_key(keys::checks), other, std::to_string(other));
  }
  data.zadd(keys::side_key(keys::checks), 5000, std::string(keys::all_checks));
  join();
  ASSERT_TRUE(data.zscore(keys::side_key(keys::checks), ""));
  EXPECT_TRUE(finish(client.acquire(lock())).granted());
  world.run_for(5s);
  EXPECT_EQ(guard_left(client), 0s);
}

TEST_F(Stamps, OneNodesAbsurdFloorDoesNotSpread) {
  const core::NodeTime fence = run_job(fenced_lock()).lease->fence.value();
  world.server(1).data().zadd(keys::side_key(keys::floors), core::NodeTime{1} << 52, "other");
  restart(0);
  join();
  world.run_for(guard);
  EXPECT_EQ(shared_floor(0), fence);
}

TEST_F(Stamps, APeerThatIsDownDoesNotHoldUpTheEndOfAGuard) {
  const core::NodeTime fence = run_job(fenced_lock()).lease->fence.value();
  world.stop(1);
  world.freeze(2, 1h);
  restart(0);
  Client& client = join();
  world.run_for(guard);
  EXPECT_EQ(guard_left(client), 0s);
  EXPECT_EQ(shared_floor(0), fence);
}

}  // namespace
}  // namespace redlock::sim
