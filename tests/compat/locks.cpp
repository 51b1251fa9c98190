// Clients of the two releases want the same locks.

#include <algorithm>
#include <csignal>
#include <deque>
#include <sstream>

#include "fleet.hpp"

namespace redlock::compat {
namespace {

using support::eventually;
using support::Nodes;
using support::RedisServer;

bool conflict(std::string_view held, std::string_view wanted) {
  return (held == "permit") == (wanted == "permit") && (held != "shared" || wanted != "shared");
}

TEST_P(Fleet, EveryKindKeepsOutTheKindsThatConflictWithIt) {
  for (const std::string held : kinds) {
    Caller holder = one.try_for(held, held);
    ASSERT_TRUE(holder.granted()) << held;
    for (const std::string wanted : kinds) {
      SCOPED_TRACE(::testing::Message() << held << " is held, and " << wanted << " is wanted");
      if (conflict(held, wanted)) {
        EXPECT_TRUE(other.try_for(wanted, held).busy());
      } else {
        // It waits, since a caller that was just refused may have left its ticket behind.
        Caller neighbour = other.wait_for(wanted, held);
        ASSERT_TRUE(neighbour.granted());
        EXPECT_EQ(neighbour.release(), "");
      }
    }
    EXPECT_EQ(holder.release(), "") << held;
  }
}

TEST_P(Fleet, ALeaseOnSeveralNamesHoldsEachOfThem) {
  const Caller holder = one.try_for("several", "order");
  ASSERT_TRUE(holder.granted());
  EXPECT_TRUE(other.try_for("plain", "order").busy());
  EXPECT_TRUE(other.try_for("plain", "also:order").busy());
}

TEST_P(Fleet, TheLastReaderKeepsWritersOut) {
  Caller leaving = one.try_for("shared", "order");
  ASSERT_TRUE(leaving.granted());
  Caller staying = other.try_for("shared", "order");
  ASSERT_TRUE(staying.granted());
  EXPECT_EQ(leaving.release(), "");
  EXPECT_TRUE(one.try_for("plain", "order").busy());
  EXPECT_EQ(staying.release(), "");
  EXPECT_TRUE(eventually([&] { return nodes.count_key(prefix + "order") == 0; }));
}

TEST_P(Fleet, PermitsOfBothCountTowardsOneLimit) {
  Caller early = one.wait_for("permit-of-two", "pool");
  ASSERT_TRUE(early.granted());
  const Caller late = other.wait_for("permit-of-two", "pool");
  ASSERT_TRUE(late.granted());
  EXPECT_TRUE(one.try_for("permit-of-two", "pool").busy());
  EXPECT_TRUE(other.try_for("permit-of-two", "pool").busy());
  EXPECT_EQ(early.release(), "");
  EXPECT_TRUE(other.wait_for("permit-of-two", "pool").granted());
}

TEST_P(Fleet, FencesRiseAcrossBothEvenAheadOfTheClocks) {
  // The clocks alone would make fences rise. From this floor on, only what the other release stored can.
  std::int64_t last = std::int64_t{1} << 52;
  on_all({"ZADD", prefix + "__redlock__:floors", std::to_string(last), prefix + "order"});
  for (const char* kind : {"fenced", "several", "election"}) {
    for (const Side* side : {&one, &other}) {
      Caller holder = side->wait_for(kind, "order");
      ASSERT_TRUE(holder.granted()) << kind;
      EXPECT_GT(holder.fence(), last) << kind;
      last = holder.fence();
      EXPECT_EQ(holder.release(), "") << kind;
    }
  }
}

/// The one waiter's ticket, once every node has it queued and knows that its client listens. Until then it is empty.
std::string listening_ticket(Nodes& nodes, const std::string& prefix) {
  std::string ticket;
  for (const RedisServer& node : nodes) {
    const auto queues = node.command({"KEYS", prefix + "__redlock__:queue:*"}).elements;
    const auto tickets = node.command({"ZRANGE", queues.empty() ? "none" : queues[0].text, "0", "0"}).elements;
    if (tickets.empty() ||
        !node.command({"GET", prefix + "__redlock__:ticket:" + tickets[0].text}).text.starts_with('1')) {
      return "";
    }
    ticket = tickets[0].text;
  }
  return ticket;
}

long script_calls(const RedisServer& node) {
  const std::string stats = node.command({"INFO", "commandstats"}).text;
  const std::string_view label = "cmdstat_evalsha:calls=";
  return std::stol(stats.substr(stats.find(label) + label.size()));
}

/// Whether the subscriber was sent this message before now.
bool has_heard(support::RedisClient& subscriber, const RedisServer& node, const std::string& channel,
               const std::string& message) {
  node.command({"PUBLISH", channel, "end"});
  bool heard = false;
  for (std::string text; (text = subscriber.read().elements.at(2).text) != "end";) {
    heard = heard || text == message;
  }
  return heard;
}

class Waking : public Fleet {
 protected:
  // A waiter also polls, so a grant proves nothing. This shows that a certain notice makes the waiter claim, and
  // then that the release sends that notice.
  void expect_to_wake(const std::string& held, const std::string& wanted) {
    Caller holder = one.try_for(held, wanted);
    ASSERT_TRUE(holder.granted());
    Caller waiter = other.wait_for(wanted, wanted);
    std::string ticket;
    ASSERT_TRUE(eventually([&] { return !(ticket = listening_ticket(nodes, prefix)).empty(); }));
    const std::string channel = prefix + "__redlock__:wake:" + ticket.substr(19, 16);

    // Polls slow down to about one a second, so they cannot add up to this before `eventually` gives up.
    const long enough = script_calls(nodes[0]) + 100;
    ASSERT_TRUE(eventually([&] {
      on_all({"PUBLISH", channel, ticket});
      return script_calls(nodes[0]) >= enough;
    })) << "the waiter ignores notices";

    std::deque<support::RedisClient> subscribers;
    for (const RedisServer& node : nodes) {
      subscribers.emplace_back(node.connect()).command({"SUBSCRIBE", channel});
    }
    ASSERT_EQ(holder.release(), "");
    std::size_t notices = 0;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      notices += has_heard(subscribers[node], nodes[node], channel, ticket) ? 1 : 0;
    }
    EXPECT_GT(notices, nodes.size() / 2) << "the release did not notify the waiter";
    ASSERT_TRUE(waiter.granted());
    EXPECT_EQ(waiter.release(), "");
  }
};

TEST_P(Waking, AWriter) { expect_to_wake("plain", "waiting"); }
TEST_P(Waking, AFencedWriter) { expect_to_wake("fenced", "fenced"); }
TEST_P(Waking, AWriterAfterSeveralNames) { expect_to_wake("several", "waiting"); }
TEST_P(Waking, AReaderAfterAWriter) { expect_to_wake("plain", "shared"); }
TEST_P(Waking, AWriterAfterAReader) { expect_to_wake("shared", "waiting"); }
TEST_P(Waking, AWaiterForAPermit) { expect_to_wake("permit", "permit"); }
TEST_P(Waking, AMutex) { expect_to_wake("mutex", "mutex"); }
TEST_P(Waking, ACandidate) { expect_to_wake("election", "election"); }

INSTANTIATE_TEST_SUITE_P(Mixed, Waking, ::testing::ValuesIn(pairings()), ::testing::PrintToStringParamName());

TEST_P(Fleet, AHolderGetsTheOtherNameOfAWaitingTransferWhichThenGetsBoth) {
  Caller outer = one.try_for("plain", "order");
  ASSERT_TRUE(outer.granted());
  const Caller transfer = other.wait_for("several", "order");
  ASSERT_TRUE(eventually([&] { return nodes.count_key(prefix + "__redlock__:queue:" + prefix + "order") > 0; }));
  Caller inner = one.wait_for("waiting", "also:order");
  ASSERT_TRUE(inner.granted());
  EXPECT_EQ(inner.release(), "");
  EXPECT_EQ(outer.release(), "");
  EXPECT_TRUE(transfer.granted());
}

TEST_P(Fleet, AWaitingWriterKeepsNewReadersOut) {
  const Caller reader = other.try_for("shared", "order");
  ASSERT_TRUE(reader.granted());
  const Caller writer = one.wait_for("waiting", "order");
  ASSERT_TRUE(eventually([&] { return !listening_ticket(nodes, prefix).empty(); }));
  EXPECT_TRUE(other.try_for("shared", "order").busy());
}

// Three callers of one release keep asking, so the lock is never free unless the queue makes it so.
TEST_P(Fleet, AWaiterIsNotStarvedByTheOtherReleasesCallers) {
  const support::TempDir folder;
  for (const auto& [busy, kind] : {std::pair{"waiting", "waiting"},
                                   {"shared", "waiting"},
                                   {"waiting", "shared"},
                                   {"waiting", "several"},
                                   {"several", "waiting"},
                                   {"permit-of-two", "both-permits"}}) {
    // The first release has no claim of several permits, and lets no waiter for several names keep its turn.
    if (GetParam().release.format == 1 && (std::string(kind) == "both-permits" || std::string(kind) == "several")) {
      continue;
    }
    SCOPED_TRACE(std::string(kind) + " behind " + busy);
    const std::string file = folder.write("counter", "");
    std::deque<support::Watched> counters;
    while (counters.size() < 3) {
      counters.emplace_back(Words{one.peer, "count", busy, file, "one"}, one.environment);
    }
    const std::string key = std::string(busy) == "permit-of-two" ? side_key("permit:counter:0") : prefix + "counter";
    ASSERT_TRUE(eventually([&] { return nodes.count_key(key) > 0; }));
    Caller waiter = other.wait_for(kind, "counter");
    ASSERT_TRUE(waiter.granted());
    EXPECT_EQ(waiter.release(), "");
    for (support::Watched& counter : counters) {
      counter.process.signal(SIGTERM);
      counter.process.wait();
    }
  }
}

/// What the lines of the counter's file add up to.
struct Tally {
  int handovers = 0;  ///< From one release's client to the other's.
  int lost_updates = 0;
  int fences_out_of_order = 0;
};

Tally tally(const std::string& text) {
  Tally result;
  std::istringstream lines(text.substr(0, text.rfind('\n') + 1));
  std::string label;
  std::string last_label;
  for (std::int64_t line = 0, count = 0, fence = 0, last_fence = 0; lines >> count >> label >> fence; ++line) {
    result.handovers += std::exchange(last_label, label) == label ? 0 : 1;
    result.lost_updates += count == line ? 0 : 1;
    result.fences_out_of_order += fence != 0 && fence <= std::exchange(last_fence, fence) ? 1 : 0;
  }
  return result;
}

void expect_no_lost_update(const Side& one, const Side& other, const Words& mix) {
  const support::TempDir folder;
  const std::string file = folder.write("counter", "");
  std::deque<support::Watched> counters;
  for (const std::string& kind : mix) {
    counters.emplace_back(Words{one.peer, "count", kind, file, "one"}, one.environment);
    counters.emplace_back(Words{other.peer, "count", kind, file, "other"}, other.environment);
  }
  const auto handovers = [&] { return tally(folder.read("counter")).handovers; };
  for (int seen = 0; seen < 150; seen = handovers()) {
    ASSERT_TRUE(eventually([&] { return handovers() > seen; })) << "the lock stopped passing between the two";
  }
  for (support::Watched& counter : counters) {
    counter.process.signal(SIGTERM);
  }
  for (support::Watched& counter : counters) {
    EXPECT_EQ(counter.process.wait(), 0) << counter.output();
  }
  const Tally result = tally(folder.read("counter"));
  EXPECT_EQ(result.lost_updates, 0);
  EXPECT_EQ(result.fences_out_of_order, 0);
}

TEST_P(Fleet, ACounterUnderEveryKindOfLockLosesNoUpdate) {
  expect_no_lost_update(one, other, {"plain", "waiting", "fenced", "several", "shared", "mutex", "election"});
}

TEST_P(Fleet, ACounterUnderOnePermitLosesNoUpdate) { expect_no_lost_update(one, other, {"permit", "permit"}); }

}  // namespace
}  // namespace redlock::compat
