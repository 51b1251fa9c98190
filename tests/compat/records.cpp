// One release's lease loses its keys or its holder, and the other's clients meet the record.

#include <csignal>
#include <deque>

#include "fleet.hpp"
#include "support/wall_clock.hpp"

namespace redlock::compat {
namespace {

using namespace std::chrono_literals;
using support::RedisServer;

std::string rival_of(const std::string& kind) { return kind == "shared" || kind == "downgraded" ? "fenced" : kind; }

Words all_kinds() {
  Words all(kinds.begin(), kinds.end());
  all.insert(all.end(), {"both-permits", "downgraded"});
  return all;
}

class Records : public Fleet {
 protected:
  Words records_on(const RedisServer& node) const {
    Words records;
    for (const auto& key : node.command({"KEYS", side_key("record:*")}).elements) {
      if (const auto sole = node.command({"GET", key.text}); !sole.is_error()) {
        records.push_back(sole.text);
      } else {
        for (const auto& reader : node.command({"ZRANGE", key.text, "0", "-1"}).elements) {
          records.push_back(reader.text);
        }
      }
    }
    return records;
  }

  /// The fields of the lease's record, or none.
  Words record_of(const Caller& holder, const RedisServer& node) const {
    for (const std::string& record : records_on(node)) {
      if (record.starts_with(holder.token() + " ")) {
        return words_of(record);
      }
    }
    return {};
  }

  /// Stops a holder that every node has heard of, and does what a step of the nodes' clocks would.
  void freeze_and_take_keys(Caller& holder) {
    ASSERT_TRUE(holder.granted());
    ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return !record_of(holder, node).empty(); }));
    holder.process().freeze();
    for (const RedisServer& node : nodes) {
      for (const auto& key : node.command({"KEYS", "*"}).elements) {
        if (node.command({"PTTL", key.text}).integer >= 0) {
          node.command({"DEL", key.text});
        }
      }
    }
  }
};

TEST_P(Records, ThoseOfEveryKindKeepTheOtherReleaseOut) {
  // By default, today's single try would stay until the record is over.
  if (GetParam().old_leads) {
    other.environment.emplace_back("REDLOCK_EXPIRY=watched");
  }
  for (const std::string& kind : all_kinds()) {
    SCOPED_TRACE(kind);
    Caller holder = one.try_for(kind, kind);
    ASSERT_NO_FATAL_FAILURE(freeze_and_take_keys(holder));
    EXPECT_TRUE(other.try_for(rival_of(kind), kind).busy());
  }
}

TEST_P(Records, AWaiterFollowsADeadHolderOfEveryKind) {
  use("REDLOCK_MAX_TTL=3s");
  std::deque<Caller> waiters;
  for (const std::string& kind : all_kinds()) {
    // It is killed at the end of this block.
    const Caller holder = one.wait_for(kind, kind);
    ASSERT_TRUE(holder.granted()) << kind;
    waiters.emplace_back(Words{other.peer, "hold", rival_of(kind), kind, "1h"}, other.environment);
  }
  for (const Caller& waiter : waiters) {
    EXPECT_TRUE(waiter.granted());
  }
}

INSTANTIATE_TEST_SUITE_P(Mixed, Records, ::testing::ValuesIn(pairings(2)), ::testing::PrintToStringParamName());

/// These give the roles out themselves.
class RecordsOneWay : public Records {
 protected:
  /// One of today's jobs adds the time that it has watched to the record, and is then killed.
  void add_watched_time(const Caller& holder, const std::string& name) {
    const support::Watched job({today().command, "run", "-n", name, "--", "true"}, today().environment);
    ASSERT_TRUE(job.says("staying")) << job.output();
    ASSERT_TRUE(on_every_node([&](const RedisServer& node) { return record_of(holder, node).size() == 5; }));
  }
};

// The old release puts a deadline in its records, and this clock is far past it.
TEST_P(RecordsOneWay, TodaysSingleTryStaysForTheWholeSpanOfAnOldRecord) {
  use("REDLOCK_MAX_TTL=3s");
  const support::WallClock clock;
  clock.set_ahead(24h);
  for (const std::string& variable : clock.environment()) {
    today().environment.push_back(variable);
  }
  for (const std::string kind : {"fenced", "shared"}) {
    SCOPED_TRACE(kind);
    Caller holder = old().try_for(kind, kind);
    ASSERT_NO_FATAL_FAILURE(freeze_and_take_keys(holder));
    ASSERT_NE(record_of(holder, nodes[0]).at(3), "0");
    holder.process().signal(SIGKILL);

    const auto start = std::chrono::steady_clock::now();
    const support::Finished job = today().job(kind);
    EXPECT_EQ(job.status, 0) << job.output;
    EXPECT_TRUE(has_stayed(job)) << job.output;
    EXPECT_GE(std::chrono::steady_clock::now() - start, 3s);
  }
}

TEST_P(RecordsOneWay, NoOldClockEndsTodaysRecord) {
  const support::WallClock clock;
  clock.set_ahead(24h);
  for (const std::string& variable : clock.environment()) {
    old().environment.push_back(variable);
  }
  for (const std::string kind : {"plain", "fenced", "shared"}) {
    Caller holder = today().try_for(kind, kind);
    ASSERT_NO_FATAL_FAILURE(freeze_and_take_keys(holder));
    EXPECT_EQ(old().job(kind).status, 75) << kind;
  }
}

// What the old release cannot read counts as a lease of a day, with no token.
TEST_P(RecordsOneWay, TheOldReleaseReadsARecordWithWatchedTime) {
  use("REDLOCK_MAX_TTL=8s");
  for (const std::string kind : {"fenced", "shared"}) {
    SCOPED_TRACE(kind);
    Caller holder = today().try_for(kind, kind);
    ASSERT_NO_FATAL_FAILURE(freeze_and_take_keys(holder));
    ASSERT_NO_FATAL_FAILURE(add_watched_time(holder, kind));
    EXPECT_EQ(old().job(kind).status, 75);
    EXPECT_TRUE(old().wait_for("fenced", kind).granted());
  }
}

TEST_P(RecordsOneWay, AnOldHolderRemovesItsRecordAlthoughThatHasGainedWatchedTime) {
  for (const std::string kind : {"plain", "fenced", "shared"}) {
    SCOPED_TRACE(kind);
    Caller holder = old().try_for(kind, kind);
    ASSERT_NO_FATAL_FAILURE(freeze_and_take_keys(holder));
    ASSERT_NO_FATAL_FAILURE(add_watched_time(holder, kind));
    holder.process().thaw();
    EXPECT_EQ(holder.release(), "lost");
    EXPECT_TRUE(starts_at_once(today().job(kind)));
  }
}

INSTANTIATE_TEST_SUITE_P(Mixed, RecordsOneWay, ::testing::ValuesIn(one_way_pairings(2)),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
