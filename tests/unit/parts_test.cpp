// The parts of the core, each built with only what it needs. tests/sim runs them together.

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "calls/window.hpp"
#include "group/floors.hpp"
#include "locks/fences.hpp"
#include "records/record_expiry.hpp"
#include "waiting/lines.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::core {
namespace {

using namespace std::chrono_literals;

class Parts : public ::testing::Test {
 protected:
  void pass(Duration span) { clock.advance_to(clock.now() + span); }

  static Health health_of(Node node, Millis watched = 1h) {
    const std::string run_id = std::to_string(node);
    return {.time = 1,
            .info = ServerInfo{.run_id = run_id},
            .guard = GuardReading{.stamp = {.id = 7, .history = run_id + ":0", .watched = watched}}};
  }

  Config config{.nodes = {"n0", "n1", "n2"}, .window = 4};
  Clock clock{Instant(100h), {}};
  Entropy entropy = [] { return std::uint64_t{0}; };
};

TEST_F(Parts, ALinkBacksOffTwiceAsLongAfterEachFailedTry) {
  std::vector<Order> orders;
  Link link(0, config, clock, orders);
  for (const Duration back_off : {20ms, 40ms, 80ms, 160ms, 320ms, 500ms, 500ms}) {
    link.open();
    EXPECT_FALSE(link.close(entropy));
    EXPECT_EQ(link.next_upkeep() - clock.now(), back_off);
  }
  EXPECT_EQ(orders.size(), 14U);
}

TEST_F(Parts, TheGuardEndsOnceAStampHasBeenWatchedForItsPeriod) {
  Roster roster(config, clock);
  Guard guard(config, clock, entropy, roster);
  for (const Node node : config.quorum().all_nodes()) {
    const Health health = health_of(node, node == 0 ? 10s : 1h);
    roster.on_health(node, health, clock.now());
    guard.on_health(node, health, clock.now());
  }
  guard.review({});
  pass(config.guard_period() - 10s - 1ns);
  EXPECT_TRUE(guard.guarded() == NodeSet::of(0));
  pass(1ns);
  EXPECT_TRUE(guard.guarded().empty());
}

TEST_F(Parts, AFarFloorIsCopiedOnlyIfTwoNodesHaveIt) {
  constexpr NodeTime far = 1'000'000'000'000;
  Floors floors(config);
  floors.on_reading(0, 500);
  EXPECT_EQ(floors.to_copy(400), 500);
  floors.on_reading(1, far);
  EXPECT_EQ(floors.to_copy(400), 500);
  floors.on_reading(2, far);
  EXPECT_EQ(floors.to_copy(400), far);
}

TEST_F(Parts, AFarFloorIsPassedOnlyIfNoQuorumDoesWithoutIt) {
  constexpr NodeTime far = 1'000'000'000'000;
  const auto floor_after = [&](Reply second, Reply third) {
    Round round;
    round.command = command::Claim{.fence = 100};
    round.sent = config.quorum().all_nodes();
    round.votes = Votes(config.quorum(), round.sent);
    round.record(0, ClaimVote{.verdict = Verdict::yes});
    round.record(1, std::move(second));
    round.record(2, std::move(third));
    return floor_to_beat(round, 1s).floor;
  };
  const ClaimVote far_ahead{.verdict = Verdict::low_fence, .floor = far};
  EXPECT_EQ(floor_after(far_ahead, ClaimVote{.verdict = Verdict::low_fence, .floor = 200}), 200);
  EXPECT_EQ(floor_after(far_ahead, ClaimVote{.verdict = Verdict::no}), std::nullopt);
  EXPECT_EQ(floor_after(far_ahead, Failure{}), far);
}

TEST_F(Parts, ARetryComesSoonAfterOneNoticeAndAtOnceAfterAQuorum) {
  RetryTimer timer;
  timer.poll_at(clock.now() + 1s, 2ms);
  EXPECT_EQ(timer.due(config.quorum(), clock.now()) - clock.now(), 1s);
  timer.on_notice(0, clock.now());
  EXPECT_EQ(timer.due(config.quorum(), clock.now()) - clock.now(), 5ms);
  timer.on_notice(1, clock.now());
  EXPECT_EQ(timer.due(config.quorum(), clock.now()), clock.now());
}

TEST_F(Parts, OnlyTheCallerThatBecomesFirstInItsLineIsTold) {
  struct Caller final : LineMember {
    const Bid& wanted() const override { return bid; }
    Instant arrival() const override { return {}; }
    void on_turn() override { ++told; }
    void on_room(std::vector<int> /*permits*/) override {}
    bool follow_release() override { return true; }
    Bid bid{.names = {"a"}};
    int told = 0;
  };
  Lines lines;
  std::array<Caller, 3> callers;
  Line& line = lines.join(callers[0]);
  lines.join(callers[1]);
  lines.join(callers[2]);
  lines.leave(callers[1], line);
  EXPECT_EQ(callers[2].told, 0);
  lines.leave(callers[0], line);
  EXPECT_EQ(callers[2].told, 1);
  EXPECT_TRUE(lines.on_release(callers[0].bid));
  lines.leave(callers[2], line);
  EXPECT_FALSE(lines.on_release(callers[0].bid));
}

/// A group whose three nodes have answered their handshakes.
class PartsOnAGroup : public Parts, GroupListener {
 protected:
  PartsOnAGroup() {
    nodes.keep_up();
    for (const Node node : nodes.all()) {
      nodes.on_opened(node, Purpose::commands);
      take_batches();
      answer(node, health_of(node));
    }
  }

  std::vector<std::shared_ptr<const Batch>> take_batches() {
    std::vector<Order> orders;
    std::vector<std::shared_ptr<const Batch>> batches;
    nodes.take(orders, batches);
    return batches;
  }

  void answer(Node node, const Reply& reply, std::uint64_t stamp = 7) {
    BatchReply whole{.replies = std::vector(nodes.outbox().awaited(node)->commands.size(), reply), .memory = {stamp}};
    nodes.on_replies(node, whole);
  }

  std::shared_ptr<Round> send_set(const std::string& name) {
    return nodes.send(command::Set{{.bid = std::make_shared<Bid>(Bid{.names = {name}})}}, nodes.all());
  }

  Journal journal{clock, false, false};
  NodeGroup nodes{config, clock, entropy, journal, *this, 1};

 private:
  void on_nodes_changed() override {}
  void on_health_check(Node /*node*/) override {}
  void on_swept(Node /*node*/, const Swept& /*swept*/) override {}
  void on_records_met(Node /*node*/, const Bid& /*bid*/, ClaimVote& /*vote*/) override {}
};

TEST_F(PartsOnAGroup, AYesWithAnotherStampDoesNotCount) {
  const std::shared_ptr<Round> round = send_set("a");
  take_batches();
  answer(0, Vote{Verdict::yes});
  answer(1, Vote{Verdict::yes}, 8);
  EXPECT_EQ(round->votes.granted(), Outcome::pending);
  EXPECT_EQ(nodes.status(1).state, NodeState::guarded);
  answer(2, Vote{Verdict::yes});
  EXPECT_EQ(round->votes.granted(), Outcome::won);
}

TEST_F(PartsOnAGroup, TheWindowOpensAgainOnceAQuorumHasAnswered) {
  Scheduler scheduler(clock);
  const Window window(nodes, scheduler);
  send_set("a");
  EXPECT_TRUE(window.is_open(Lane::others));
  send_set("b");
  take_batches();
  answer(0, Vote{Verdict::yes});
  EXPECT_FALSE(window.is_open(Lane::others));
  answer(1, Vote{Verdict::yes});
  EXPECT_TRUE(window.is_open(Lane::others));
}

TEST_F(PartsOnAGroup, ARecordIsDroppedOnceItsLatestVersionHasBeenWatchedForItsSpan) {
  RecordExpiry expiry(nodes);
  expiry.add(1, {.key = "a", .token = "t", .version = 1, .span = 1s, .has_key = true}, RecordExpiry::Cause::in_the_way);
  pass(500ms);
  expiry.add(1, {.key = "a", .token = "t", .version = 2, .span = 1s, .has_key = true}, RecordExpiry::Cause::in_the_way);
  pass(config.time_to_watch(1s) - 1ns);
  expiry.act();
  EXPECT_TRUE(take_batches().empty());
  pass(1ns);
  expiry.act();
  const auto batches = take_batches();
  ASSERT_EQ(batches.size(), 1U);
  EXPECT_TRUE(batches[0]->to == NodeSet::of(1));
  const auto& revision = std::get<command::Revise>(batches[0]->commands.at(0)).revisions.at(0);
  EXPECT_EQ(revision.version, 2U);
  EXPECT_FALSE(revision.watched);
}

}  // namespace
}  // namespace redlock::core
