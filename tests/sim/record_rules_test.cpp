// Each rule of the records, and a schedule that gives two holders without it.

#include <algorithm>

#include "protocol/keys.hpp"
#include "sim/safeguard.hpp"

namespace redlock::sim {
namespace {

using core::Ballot;
using core::Batch;
using core::command::Renew;
using core::command::Revise;
using testing::Keyspace;

std::string record_key() { return keys::side_key(keys::record, "a"); }

template <class Command, class Change>
auto changing_ballots(Change change) {
  return changing_commands<Command>([change](Command& command) { change(command.ballot); });
}

auto changing_revisions(const std::function<void(Revise::Revision&)>& change) {
  return changing_commands<Revise>([change](Revise& revise) { std::ranges::for_each(revise.revisions, change); });
}

TEST_P(Safeguard, ARenewalRewritesTheRecord) {
  tamper_if_removed(changing_ballots<Renew>([](Ballot& ballot) { ballot.promise.version = 0; }));
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  Client& b = join();
  ASSERT_TRUE(finish(b.acquire(lock())).failed_with(Errc::busy));
  world.run_for(3500ms);
  step_all_node_clocks();
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ARestoreHeedsAnothersRecord) {
  tamper_if_removed([](Batch& batch, Keyspace& data) {
    if (batch.is<Renew>() && !data.exists("a")) {
      data.del(record_key());
    }
  });
  world.setup.config.node_timeout = 1s;
  Client& a = join();
  const Call& late = bid_against_a_renewal(a, join(), claimed_lock(1s));
  world.step_clock(3, 1h);
  world.step_clock(4, 1h);
  // As a client would that has watched it, since A cannot renew there.
  world.run_for(790ms);
  world.server(2).data().del(record_key());
  world.run_for(200ms);

  EXPECT_TRUE(late.granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AReleaseTakesOnlyItsOwnRecord) {
  tamper_if_removed([](Batch& batch, Keyspace& data) {
    if (batch.is<core::command::Release>()) {
      data.del(record_key());
    }
  });
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ASpanCoversWhatAnEarlierExtendPromised) {
  tamper_if_removed(changing_ballots<Renew>([](Ballot& ballot) { ballot.promise.span = ballot.ttl; }));
  Client& a = join();
  const Call& lease = finish(a.acquire(unrenewed()));
  ASSERT_TRUE(finish(a.extend(lease, 30s)).succeeded());
  ASSERT_TRUE(finish(a.extend(lease, 1s)).succeeded());
  world.run_for(2s);
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

// Without the safeguard a record whose key is gone counts as over, as it would by a wall clock that has stepped.
TEST_P(Safeguard, NoWallClockEndsARecord) {
  distort_if_removed(end_keyless_records);
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  world.step_every_clock(1h);
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ADropNamesItsVersion) {
  tamper_if_removed(changing_revisions([](Revise::Revision& revision) { revision.version = 1000; }));
  Client& a = join();
  const Call& lease = finish(a.acquire(unrenewed()));
  // It sees the first version, and nothing more until its watch of that is over.
  Client& b = join();
  ASSERT_TRUE(finish(b.acquire(claimed_lock())).failed_with(Errc::busy));
  b.pause(3100ms);
  ASSERT_TRUE(finish(a.extend(lease, 30s)).succeeded());
  world.run_for(3200ms);
  step_all_node_clocks();
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, WatchedTimeBelongsToOneVersion) {
  tamper_if_removed(
      changing_revisions([](Revise::Revision& revision) { revision.version += revision.watched ? 1U : 0U; }));
  Client& a = join();
  const Call& lease = finish(a.acquire(unrenewed()));
  world.run_for(1200ms);
  Client& b = join();
  finish(b.acquire(claimed_lock()));
  world.run_for(10ms);
  b.pause(1100ms);
  b.close();
  world.run_for(1s);
  ASSERT_TRUE(finish(a.extend(lease, 3s)).succeeded());
  world.run_for(200ms);
  step_all_node_clocks();
  EXPECT_TRUE(finish(join().acquire(lock())).granted());
  expect_double_grant_only_if_removed();
}

// Without the safeguard, clients that watch side by side each add their time.
TEST_P(Safeguard, WatchedTimeIsNotCountedTwice) {
  tamper_if_removed(changing_revisions([](Revise::Revision& revision) {
    revision.watched = revision.watched ? std::optional(2 * *revision.watched) : std::nullopt;
  }));
  ASSERT_TRUE(finish(join().acquire(unrenewed())).granted());
  step_all_node_clocks();
  join().acquire(lock());
  join().acquire(lock());
  world.run_for(4s);
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ARecordIsWatchedForItsWholeSpan) {
  tamper_if_removed(changing_ballots<core::command::Set>([](Ballot& ballot) { ballot.promise.span /= 2; }));
  ASSERT_TRUE(finish(join().acquire(unrenewed())).granted());
  step_all_node_clocks();
  EXPECT_TRUE(finish(join().acquire(lock(3s, 10s))).granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ALateRenewalLeavesANewerRecord) {
  tamper_if_removed(changing_ballots<Renew>(
      [this](Ballot& ballot) { ballot.promise.version = static_cast<std::uint64_t>(world.now().count()); }));
  Client& a = join();
  const Call& lease = finish(a.acquire(unrenewed()));
  for (core::Node node = 0; node < world.size(); ++node) {
    a.link(node).stall(1s);
  }
  a.extend(lease, 1s);
  world.run_for(10ms);
  for (core::Node node = 0; node < world.size(); ++node) {
    a.link(node).reset(false);
  }
  world.run_for(100ms);
  ASSERT_TRUE(finish(a.extend(lease, 30s)).succeeded());
  world.run_for(4s);
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

}  // namespace
}  // namespace redlock::sim
