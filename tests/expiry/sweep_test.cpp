// The records of dead holders do not pile up under names that nobody asks for again.

#include <iostream>

#include "redis/codec.hpp"
#include "redis/scripts.hpp"
#include "site.hpp"

namespace redlock::support {
namespace {

/// Its node has the real clock, since a shifted one makes every command slow.
class Sweeping : public ::testing::TestWithParam<Expiry> {
 protected:
  void expect_swept(std::size_t count, std::chrono::milliseconds ttl) {
    options_.expiry = GetParam();
    // A sweep that finds a record not yet over puts off the next look for this long.
    options_.max_ttl = std::max<std::chrono::milliseconds>(ttl, 5s);
    const long long before = figure("used_memory:");
    ASSERT_NO_FATAL_FAILURE(leave_dead_holders(count, ttl));
    const long long peak = figure("used_memory:");
    // Only the pace, the seats and the two keys of the note are left to expire.
    ASSERT_TRUE(eventually([&] { return figure(",expires=") <= 4; }, ttl + 4min));
    const long long records = node_.command({"ZCARD", "__redlock__:records"}).integer;
    // On a slow machine the later holders have swept for the earlier ones.
    ASSERT_GT(records, 0);

    const auto start = std::chrono::steady_clock::now();
    auto live = open_ready(options_).acquire("live", {.wait = 60s});
    ASSERT_TRUE(succeeded(live));
    // The live holder has a key, a record, the index, the pace, the seats, and the two keys of its note.
    ASSERT_TRUE(eventually([&] { return figure("db0:keys=") <= 7; }, 4min)) << figure("db0:keys=");
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    EXPECT_TRUE(eventually([&] { return node_.command({"ZCARD", "__redlock__:records"}).integer == 1; }));
    EXPECT_EQ(node_.command({"EXISTS", "live", "__redlock__:record:live"}).integer, 2);
    // Redis shrinks the index's hash table only as it is used, and frees it with the last entry.
    const long long index = node_.command({"MEMORY", "USAGE", "__redlock__:records"}).integer;
    ASSERT_TRUE(succeeded(live->release()));
    // The node's scripts and statistics take some memory for good.
    EXPECT_TRUE(eventually([&] { return figure("used_memory:") < before + (3 << 20); })) << figure("used_memory:");
    std::cout << count << " dead holders: used_memory " << before << " before, " << peak << " at the peak, "
              << figure("used_memory:") << " after; " << records << " records swept in " << taken.count()
              << " s, leaving an index of " << index << " bytes\n";
  }

 private:
  /// Each client takes some thousands of locks, permits and shares, and is closed.
  void leave_dead_holders(std::size_t count, std::chrono::milliseconds ttl) const {
    const LockOptions unrenewed{.ttl = ttl, .auto_renew = false};
    for (std::size_t name = 0, granted = 0; granted < count;) {
      const Client client = open_ready(options_);
      std::vector<Result<Lease>> leases;
      while (granted < count && leases.size() < 20'000) {
        std::vector<Outcome<Lease>> batch(std::min<std::size_t>(count - granted, 500));
        for (Outcome<Lease>& outcome : batch) {
          const std::string text = "order:" + std::to_string(++name);
          if (name % 10 == 0) {
            client.async_acquire_shared(text, unrenewed, outcome.callback());
          } else if (name % 10 == 1) {
            client.async_acquire_permit(text, 2, unrenewed, outcome.callback());
          } else {
            client.async_acquire(text, unrenewed, outcome.callback());
          }
        }
        for (Outcome<Lease>& outcome : batch) {
          granted += leases.emplace_back(outcome.get()) ? 1 : 0;
        }
        ASSERT_LT(name, 10 * count) << "too few were granted";
      }
      client.close();
    }
  }

  long long figure(const std::string& label) const { return figure_in(node_.command({"INFO"}).text, label); }

  RedisServer node_;
  Options options_{.nodes = {node_.address()}, .node_timeout = 60s, .restart_guard = false};
};

TEST_P(Sweeping, OneLiveClientClearsTheNode) { expect_swept(20'000, 1s); }

INSTANTIATE_TEST_SUITE_P(Each, Sweeping, ::testing::ValuesIn(modes_with_records));

class SweepingALargeCrash : public Sweeping {};

// These are more than a client can watch at once, and the ttl is long enough for all of them to be there together.
TEST_P(SweepingALargeCrash, DISABLED_SlowOneLiveClientClearsThemInTurns) { expect_swept(250'000, 20s); }

INSTANTIATE_TEST_SUITE_P(Only, SweepingALargeCrash, ::testing::Values(Expiry::confirmed));

core::Ballot overdue_ballot(const std::string& token, const std::string& name = "a") {
  return {.bid = std::make_shared<core::Bid>(core::Bid{.names = {name}, .token = token}),
          .ttl = long_ttl,
          .promise = {.version = 1, .span = long_ttl, .due = 1}};
}

std::vector<Words> commands_of(std::vector<core::Command> batch) {
  redis::Writer out;
  redis::encode({.commands = std::move(batch), .rules = {.expiry = Expiry::confirmed, .now = 2}}, {}, out);
  redis::Reader reader;
  reader.feed(out.bytes());
  std::vector<Words> commands;
  while (const redis::Value* const value = reader.next()) {
    std::ranges::transform(value->elements, std::back_inserter(commands.emplace_back()), &redis::Value::text);
  }
  return commands;
}

// Another lease's release may run between any two commands of a plain acquire.
TEST(PlainAcquire, LeavesItsRecordInTheIndexWheneverAReleaseRuns) {
  const RedisServer node;
  node.command({"SCRIPT", "LOAD", std::string(redis::release_script.source)});
  const std::vector<Words> acquire = commands_of({core::command::Set{overdue_ballot("next")}});
  for (std::size_t place = 0; place <= acquire.size(); ++place) {
    node.command({"FLUSHALL"});
    std::vector<Words> commands = acquire;
    commands.insert(commands.begin() + static_cast<std::ptrdiff_t>(place),
                    commands_of({core::command::Release{overdue_ballot("last").bid}}).at(0));
    for (const std::vector<Words>& part : {commands_of({core::command::Set{overdue_ballot("last")}}), commands}) {
      for (const Words& command : part) {
        ASSERT_FALSE(node.command(command).is_error());
      }
    }
    EXPECT_GE(node.command({"ZCARD", "__redlock__:records"}).integer,
              node.command({"EXISTS", "__redlock__:record:a"}).integer)
        << "the release came after " << place << " commands";
  }
}

// So may sweeps, and to one whose clock is ahead the batch is overdue already.
TEST(PlainAcquire, ALargeBatchEndsUpInTheIndexWhereverTwoSweepsRun) {
  const RedisServer node;
  node.command({"SCRIPT", "LOAD", std::string(redis::sweep_script.source)});
  std::vector<core::Command> batch;
  for (const char* const name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    batch.emplace_back(core::command::Set{overdue_ballot("token", name)});
  }
  const std::vector<Words> acquire = commands_of(batch);
  const Words sweep = commands_of({core::command::Sweep{.longest_span = long_ttl}}).at(0);
  for (std::ptrdiff_t second = 0; second <= std::ssize(acquire); ++second) {
    for (std::ptrdiff_t first = 0; first <= second; ++first) {
      node.command({"FLUSHALL"});
      std::vector<Words> commands = acquire;
      commands.insert(commands.begin() + second, sweep);
      commands.insert(commands.begin() + first, sweep);
      commands.push_back(sweep);
      for (const Words& command : commands) {
        ASSERT_FALSE(node.command(command).is_error());
      }
      SCOPED_TRACE(std::to_string(first) + " and " + std::to_string(second));
      ASSERT_EQ(node.command({"ZCARD", "__redlock__:records"}).integer, 8);
      ASSERT_TRUE(node.command({"KEYS", "__redlock__:batch*"}).elements.empty());
    }
  }
}

}  // namespace
}  // namespace redlock::support
