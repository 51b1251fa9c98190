// Each rule of the records and the stamp, and a schedule that gives two holders without it.

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"
#include "sim/safeguard.hpp"

namespace redlock::sim {
namespace {

using core::Batch;
using core::Op;
using testing::Keyspace;

constexpr std::string_view record_key = "__redlock__:record:a";

// Changes the commands of one kind.
auto for_each(Op op, const std::function<void(core::Command&)>& change) {
  return [=](Batch& batch, Keyspace& /*data*/) {
    if (batch.op == op) {
      std::ranges::for_each(batch.commands, change);
    }
  };
}

TEST_P(Safeguard, ARenewalRewritesTheRecord) {
  tamper_if_removed(for_each(Op::renew, [](core::Command& command) { command.promise.version = 0; }));
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  world.run_for(3500ms);
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ARestoreHeedsAnothersRecord) {
  tamper_if_removed([](Batch& batch, Keyspace& data) {
    if (batch.op == Op::renew && !data.exists("a")) {
      data.del(record_key);
    }
  });
  world.setup.config.node_timeout = 1s;
  Client& a = join();
  const Call& late = bid_against_a_renewal(a, join(), fenced_lock(1s));
  world.step_clock(3, 1h);
  world.step_clock(4, 1h);
  // A third client's first attempt comes with a sweep, which drops A's record there.
  world.run_for(782ms);
  join().acquire({.names = {"other"}});
  world.run_for(200ms);

  EXPECT_TRUE(late.granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AReleaseTakesOnlyItsOwnRecord) {
  tamper_if_removed([](Batch& batch, Keyspace& data) {
    if (batch.op == Op::release) {
      data.del(record_key);
    }
  });
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ASpanCoversWhatAnEarlierExtendPromised) {
  tamper_if_removed(for_each(Op::renew, [](core::Command& command) {
    command.promise.deadline -= (command.promise.span - command.ttl).count();
    command.promise.span = command.ttl;
  }));
  Client& a = join();
  const Call& lease = finish(a.acquire(unrenewed()));
  ASSERT_TRUE(finish(a.extend(lease, 30s)).succeeded());
  ASSERT_TRUE(finish(a.extend(lease, 1s)).succeeded());
  world.run_for(2s);
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, AClaimLowersNoDeadline) {
  tamper_if_removed([](Batch& batch, Keyspace& data) {
    if (const std::string* const text = data.get(record_key); text != nullptr && batch.op == Op::claim) {
      const std::string_view kept = std::string_view(*text).substr(0, text->rfind(' '));
      const std::int64_t deadline = core::number_in(std::string_view(*text).substr(kept.size() + 1)).value_or(0);
      data.set(record_key, fmt::format("{} {}", kept, std::min(deadline, batch.rules.now + 3000)));
    }
  });
  Client& slow = join();
  for (core::Node node = 0; node < world.size(); ++node) {
    slow.link(node).stall(3500ms);
  }
  slow.acquire(lock(3s, 1ms));
  world.run_for(3200ms);
  ASSERT_TRUE(finish(join().acquire(unrenewed())).granted());
  world.run_for(400ms);
  step_all_node_clocks();
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ARecordIsWatchedForItsWholeSpan) {
  tamper_if_removed(for_each(Op::set, [](core::Command& command) { command.promise.span /= 2; }));
  world.setup.config.expiry = Expiry::watched;
  world.stamp_long_ago();
  ASSERT_TRUE(finish(join().acquire(unrenewed())).granted());
  step_all_node_clocks();
  EXPECT_TRUE(finish(join().acquire(lock(3s, 10s))).granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, ALateRenewalLeavesANewerRecord) {
  tamper_if_removed(for_each(Op::renew, [this](core::Command& command) {
    command.promise.version = static_cast<std::uint64_t>(world.now().count());
  }));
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

// Without the safeguard the rival is a new process, which cannot know that its clock has stepped.
TEST_P(Safeguard, AClientDistrustsAStepOfItsOwnClock) {
  Client& b = join();
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  step_all_node_clocks();
  b.step_wall_clock(1h);
  finish((removed() ? join({.wall_error = 1h}) : b).acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, EachVoteShowsTheStamp) {
  Client& a = join();
  Client& b = join();
  ASSERT_TRUE(finish(a.acquire(lock())).granted());
  // A client's first attempt comes with a health check, which would find the flush too.
  ASSERT_TRUE(finish(b.acquire(lock())).failed_with(Errc::busy));
  world.run_for(10ms);
  std::map<Keyspace*, std::string> stamps;
  for (core::Node node = 0; node < world.size(); ++node) {
    stamps[&world.server(node).data()] = *world.server(node).data().get("__redlock__:stamp");
    world.flush(node);
  }
  tamper_if_removed([stamps](Batch& /*batch*/, Keyspace& data) { data.set("__redlock__:stamp", stamps.at(&data)); });
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, TheCommandCountersTellANewProcessOfAFlush) {
  ASSERT_TRUE(finish(join().acquire(lock())).granted());
  for (core::Node node = 0; node < world.size(); ++node) {
    world.flush(node);
    if (removed()) {
      world.server(node).reset_counters();
    }
  }
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

// Without the safeguard the other stamps are new, as in the first seconds of the nodes' first use.
TEST_P(Safeguard, OldStampsOnOtherNodesDiscreditAnUptime) {
  if (!removed()) {
    finish(join().acquire(unrenewed()));
    world.clients().back().crash();
    world.run_for(1min);
  }
  occupy({3, 4}, 20ms);
  Client& a = join();
  ASSERT_TRUE(finish(a.acquire(fenced_lock())).granted());
  a.crash();
  for (core::Node node = 0; node < world.size(); ++node) {
    world.step_clock(node, node > 2 ? -1min : -1h);
  }
  restart(2);
  world.step_clock(2, 1h);
  world.server(3).data().del("a");
  world.server(4).data().del("a");
  finish(join().acquire(lock()));
  expect_double_grant_only_if_removed();
}

}  // namespace
}  // namespace redlock::sim
