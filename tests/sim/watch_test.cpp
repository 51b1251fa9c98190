#include "sim/story.hpp"

namespace redlock::sim {
namespace {

using admin::Scope;

class Watching : public Story {
 protected:
  void start(Scope scope, const Traits& traits = {}) {
    watcher = std::make_shared<admin::WatchState>(
        admin::WatchState{.name = "a", .scope = scope, .permits = scope == Scope::leader ? 0 : 2});
    follower = &join(traits);
    finish(next_change());
  }

  Call& next_change() { return follower->watch(watcher); }

  /// Returns once its first reading is over.
  Call& await_change() {
    Call& call = next_change();
    world.run_for(10ms);
    return call;
  }

  const LockReport& told() const { return watcher->told.value(); }

  Client& leader = join();
  Client* follower = nullptr;
  std::shared_ptr<admin::WatchState> watcher;
};

TEST_F(Watching, HearsOfALeaderAndOfItsEndInTwoRoundTripsDespiteAFrozenMinority) {
  start(Scope::leader);
  EXPECT_EQ(told().state, LockState::free);
  world.freeze(0, 1h);
  world.freeze(1, 1h);
  Call& elected = await_change();
  core::Request request = fenced_lock();
  request.payload = "10.0.0.7:9000";
  Call& term = leader.acquire(request);
  EXPECT_EQ(time_to_finish(elected), 4ms);
  EXPECT_EQ(admin::leader_in(told()).value().payload, "10.0.0.7:9000");

  Call& resigned = await_change();
  world.run_for(20s);
  leader.release(term);
  EXPECT_EQ(time_to_finish(resigned), 4ms);
  EXPECT_FALSE(admin::leader_in(told()));
}

TEST_F(Watching, HearsOfADeadLeaderWhenItsKeysExpire) {
  finish(leader.acquire(fenced_lock()));
  const Time granted = world.now();
  leader.crash();
  start(Scope::leader);
  const Duration after_grant = finish(next_change()).ended.value() - granted;
  EXPECT_GE(after_grant, 3s);
  EXPECT_LE(after_grant, 3s + 4ms);
  EXPECT_TRUE(told().holders.empty());
}

TEST_F(Watching, PollsIfItMayNotSubscribe) {
  start(Scope::leader, {.listens = false});
  Call& elected = await_change();
  leader.acquire(fenced_lock());
  EXPECT_LE(time_to_finish(elected), 1s);
}

TEST_F(Watching, KeepsTheLeaderThroughAnOutageForAsLongAsItsKeysLast) {
  finish(leader.acquire(fenced_lock()));
  const Time granted = world.now();
  start(Scope::all_holders);
  for (const core::Node node : {0U, 1U, 2U}) {
    world.stop(node);
  }
  const Duration after_grant = finish(next_change()).ended.value() - granted;
  EXPECT_GE(after_grant, 3s);
  EXPECT_LE(after_grant, 3s + 4ms);
  EXPECT_EQ(told().state, LockState::unknown);
  EXPECT_TRUE(told().holders.empty());
}

TEST_F(Watching, DoesNotDisownALeaderOnABareQuorumThatHasLostANode) {
  occupy({3, 4}, 50ms);
  finish(leader.acquire(fenced_lock()));
  start(Scope::leader);
  world.stop(0);
  const Call& change = next_change();
  world.run_for(10s);
  EXPECT_FALSE(change.ended);
}

TEST_F(Watching, AllHoldersIncludesReadersAndPermits) {
  start(Scope::all_holders);
  core::Request permits = lock(3s, 0s, core::Kind::permit);
  permits.permits = permits.count = 2;
  for (const auto& [request, holders] : {std::pair{lock(3s, 0s, core::Kind::shared), 1U}, {permits, 3U}}) {
    Call& change = await_change();
    leader.acquire(request);
    EXPECT_EQ(time_to_finish(change), 4ms);
    EXPECT_EQ(told().holders.size(), holders);
  }
}

TEST_F(Watching, AFollowerIsNotToldOfReaders) {
  start(Scope::leader);
  const Call& change = await_change();
  leader.acquire(lock(3s, 0s, core::Kind::shared));
  world.run_for(5s);
  EXPECT_FALSE(change.ended);
}

}  // namespace
}  // namespace redlock::sim
