// The shipped scripts, on a real server and on the memory node.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "protocol/keys.hpp"
#include "redis/codec.hpp"
#include "redis/scripts.hpp"
#include "sim/node_pair.hpp"
#include "sim/random.hpp"

namespace redlock::sim {
namespace {

using core::Batch;
using core::Bid;
using core::Kind;
using core::Millis;
using core::Scope;
using core::Verdict;
using keys::side_key;
namespace command = core::command;

class DifferentialScripts : public ::testing::Test {
 protected:
  DifferentialScripts() {
    nodes.subscribe(side_key(keys::pace_channel), true);
    run_one(command::LoadScripts{});
  }

  std::vector<core::Reply> run(const Batch& batch) {
    redis::Writer out;
    redis::encode(batch, {}, out);
    redis::Decoder decoder;
    core::BatchReply answer;
    for (const redis::Value& value : nodes.send(out.bytes())) {
      EXPECT_FALSE(decoder.decode(batch, value, answer));
    }
    return answer.replies;
  }

  /// Throws if the node gives an error.
  template <class Command>
  Command::Reply run_one(const Command& one, const core::Rules& rules = {}) {
    return std::get<typename Command::Reply>(run({.commands = {one}, .rules = rules}).at(0));
  }

  void release(const Bid& bid) { run_one(command::Release{std::make_shared<Bid>(bid)}); }

  NodePair nodes;
};

class DifferentialRandomScripts : public DifferentialScripts, public ::testing::WithParamInterface<std::uint64_t> {
 protected:
  std::string draw_key() { return random.pick({"a", "a", "b", "c"}); }
  std::string draw_client() { return fmt::format("{:016x}", random.below(3)); }
  Millis draw_span() { return Millis(random.pick({1, 50, 50, 100, 101, 1100, 3000})); }

  core::WallTime draw_wall_time() { return (nodes.now() / 1000) + random.pick({-3000, 0, 0, 0, 50, 9000}); }

  core::NodeTime draw_fence() { return nodes.now() + random.pick({-500'000'000, -5'000'000, 0, 1}); }

  core::Rules draw_rules() {
    return {.expiry = random.pick({Expiry::classic, Expiry::confirmed, Expiry::confirmed, Expiry::watched}),
            .now = draw_wall_time(),
            .reads_stamp = random.percent(50),
            .client = random.below(3)};
  }

  std::shared_ptr<const Bid> draw_bid() {
    const std::string token = std::to_string(random.bits());
    Bid bid{.kind = random.pick({Kind::exclusive, Kind::exclusive, Kind::shared, Kind::permit}), .token = token};
    bid.names = {draw_key()};
    bid.payload = random.percent(30) ? std::string("pay\0 \n\xff", 7) + token : "";
    bid.may_have_records = random.percent(90);
    if (bid.kind == Kind::permit) {
      // The larger pool has a stored map.
      bid.permits = random.pick({3, 3, 20});
      bid.names = {"p"};
      bid.places = random.pick<std::vector<int>>({{0}, {1}, {2}, {0, 1}, {1, 2}});
    } else if (bid.kind == Kind::exclusive && random.percent(30)) {
      bid.names = {"a", random.pick({"b", "c"})};
    }
    if (random.percent(75)) {
      const core::NodeTime arrival = nodes.now() - random.pick({0, 1, 200'000});
      bid.ticket = fmt::format("{}:{}:{}:{}{}", arrival, bid.kind == Kind::shared ? 'r' : 'w', draw_client(), token,
                               bid.key_count() > 1 ? "*2" : "");
    }
    return std::make_shared<Bid>(bid);
  }

  // The new token mostly takes the old one's place among the bids.
  command::Swap draw_swap(const core::Ballot& ballot, std::shared_ptr<const Bid>& from) {
    command::Swap swap{ballot, from->token, from->kind, random.percent(50)};
    if (random.percent(70)) {
      Bid to = *from;
      to.token = std::to_string(random.bits());
      to.ticket = {};
      to.kind = to.kind == Kind::exclusive && to.names.size() == 1 && random.percent(40) ? Kind::shared : to.kind;
      swap.ballot.bid = std::make_shared<Bid>(to);
      from = random.percent(80) ? swap.ballot.bid : from;
    }
    return swap;
  }

  command::Waiting draw_waiting(const Bid& bid) {
    command::Waiting waiting{.callers = random.below(3),
                             .rest = Millis(random.pick({0, 0, 2000})),
                             .absence = Millis(random.pick({0, 0, 4000}))};
    waiting.lets_others_pass = bid.key_count() > 1 && random.percent(40);
    waiting.name = waiting.lets_others_pass && bid.names.size() > 1 ? bid.names.front() : "";
    return waiting;
  }

  command::Claim draw_claim(const core::Ballot& ballot) {
    command::Claim claim{ballot};
    claim.waiting = draw_waiting(*ballot.bid);
    claim.is_poll = ballot.bid->key_count() == 1 && random.percent(15);
    claim.has_successor = random.percent(30);
    const Bid& bid = *ballot.bid;
    const bool may_stand = bid.kind == Kind::exclusive && bid.key_count() == 1 && !bid.ticket.empty() && !claim.is_poll;
    claim.stands_for = may_stand ? Millis(random.pick({0, 100, 250, 250})) : Millis(0);
    if (ballot.bid->kind != Kind::shared && random.percent(70)) {
      claim.fence = draw_fence();
    }
    return claim;
  }

  enum class Step { set, claim, renew, swap, release };

  core::Command draw_command(Step step, std::shared_ptr<const Bid>& bid) {
    core::Ballot ballot{.bid = bid, .ttl = draw_span()};
    ballot.promise = {.version = 1 + random.below(3),
                      .span = ballot.ttl + Millis(random.pick({0, 0, 0, 50})),
                      .due = draw_wall_time() + ballot.ttl.count()};
    switch (step) {
      case Step::set:
        ballot.bid = std::make_shared<Bid>(
            Bid{.names = {bid->names.front()}, .token = bid->token + (bid->kind == Kind::shared ? "w" : "")});
        return command::Set{ballot, random.percent(40) ? draw_fence() : 0};
      case Step::claim:
        return draw_claim(ballot);
      case Step::renew:
        return command::Renew{ballot};
      case Step::swap:
        return draw_swap(ballot, bid);
      default:
        return command::Release{bid,
                                random.percent(40) ? std::make_shared<command::Waiting>(draw_waiting(*bid)) : nullptr,
                                random.percent(30)};
    }
  }

  // A few bids come up again and again, so that commands meet the keys and tickets of earlier ones.
  Batch draw_batch() {
    using enum Step;
    const Step step = random.pick({set, set, claim, claim, claim, claim, renew, swap, swap, release, release});
    Batch batch{.listening = random.percent(75), .rules = draw_rules(), .id = random.bits()};
    for (int left = random.pick({1, 1, 1, 2, 5, 8}); left > 0; --left) {
      auto& bid = bids.at(random.below(bids.size()));
      if (!bid || random.percent(10)) {
        bid = draw_bid();
      }
      batch.commands.push_back(draw_command(step, bid));
    }
    batch.keys_per_script = step != set && batch.commands.size() == 1 && random.percent(50) ? 1 : 0;
    return batch;
  }

  // Sweeps, and then drops some of what the sweep reports, and stores watched time for the rest. Returns how many
  // records that was.
  std::size_t tidy() {
    const command::Sweep asked{.longest_span = draw_span(),
                               .shortest_span = random.percent(30) ? draw_span() : Millis(0),
                               .span_life = draw_span(),
                               .seat_life = random.percent(50) ? draw_span() : Millis(0)};
    const core::Swept swept = run_one(asked, draw_rules());
    std::vector<command::Revise::Revision> revisions;
    revisions.reserve(swept.overdue.size());
    for (const core::Record& record : swept.overdue) {
      revisions.push_back({record.key, record.token, random.percent(60) ? record.version : 1 + random.below(3),
                           random.percent(65) ? std::nullopt : std::optional(draw_span())});
    }
    run_one(command::Revise{revisions}, draw_rules());
    return revisions.size();
  }

  void meddle() {
    const std::string key = draw_key();
    const std::string ttl = std::to_string(draw_span().count());
    const std::string channel = side_key(keys::wake_channel, draw_client());
    switch (random.below(40)) {
      case 0:
        random.percent(80) ? nodes.command({"SET", key, "foreign", "PX", ttl}) : nodes.command({"SET", key, "data"});
        break;
      case 1:
        nodes.command({"DEL", key});
        nodes.command({"ZADD", key, "1", "foreign"});
        nodes.command({"PEXPIRE", key, ttl});
        break;
      case 2:
      case 3:
        nodes.subscribe(channel, random.percent(75));
        break;
      case 4:
      case 5:
      case 6:
      case 7:
        nodes.command({"DEL", key});
        break;
      case 8:
        if (random.percent(20)) {
          nodes.command({"SET", side_key(keys::record, key), "unreadable", "PX", "100"});
        } else {
          // An operator frees a record that cannot be read by the token "?".
          release({.names = {key}, .token = "?"});
        }
        break;
      case 9:
        // Everything lapses, so that claims find their way open.
        nodes.pass(Millis(20'000));
        for (const std::string& record : nodes.data().keys(side_key(keys::record))) {
          nodes.command({"DEL", record});
        }
        break;
      default:
        nodes.pass(random.percent(25) ? draw_span() : Millis(0));
    }
  }

  Random random{GetParam()};
  std::array<std::shared_ptr<const Bid>, 8> bids;
};

TEST_P(DifferentialRandomScripts, TakeRenewAndReleaseLocksAlike) {
  std::set<std::pair<std::size_t, std::optional<Verdict>>> outcomes;
  std::size_t swept = 0;
  for (int step = 0; step < 1200; ++step) {
    meddle();
    swept += random.percent(50) ? tidy() : 0;
    if (random.percent(20)) {
      const Scope scope =
          random.pick({Scope::leader, Scope::all_holders, Scope::readers, Scope::all_readers, Scope::permits});
      run_one(command::ReadHolders{
          .name = random.pick({"a", "b", "p"}),
          .scope = scope,
          .permits = random.pick({scope == Scope::permits ? 1 : 0, 2, 1000}),
          .ticket = random.percent(80) ? fmt::format("{:016}:w:{}:{}", 0, draw_client(), step % 3) : ""});
    }
    const Batch batch = draw_batch();
    for (const core::Reply& reply : run(batch)) {
      outcomes.emplace(batch.commands.front().index(), core::verdict_of(reply));
    }
    nodes.compare_data();
  }
  // Five for a set, seven for a claim, three for a renewal, three for a swap and two for a release.
  EXPECT_EQ(outcomes.size(), 20U) << ::testing::PrintToString(outcomes);
  EXPECT_GT(swept, 0U);
  EXPECT_GT(nodes.messages_heard(), 0U);
}

TEST_P(DifferentialRandomScripts, AnswerOperatorsAlike) {
  std::set<Verdict> outcomes;
  std::set<NodePair::Words> listings;
  for (int step = 0; step < 200; ++step) {
    meddle();
    run(draw_batch());
    run_one(command::Inspect{random.pick({"a", "b", "p"})});
    run_one(command::ReadContended{});
    run_one(command::ReadRecords{{"a", "b", side_key(keys::permit, "p:0")}});
    if (random.percent(10)) {
      run_one(command::RaiseFloors{nodes.now() - random.pick({0, 5'000'000})});
    }
    const std::string start = random.pick({"", "", "a", "p"});
    listings.insert(nodes.list([&](const std::string& cursor) -> NodePair::Words {
      return {"EVAL",
              std::string(redis::scan_script.source),
              "0",
              std::string(keys::side),
              "0",
              "1",
              "",
              start,
              cursor == "0" ? "" : cursor};
    }));
    if (const auto& bid = bids.at(random.below(bids.size()))) {
      outcomes.insert(run_one(command::Shorten{bid, draw_span(), random.percent(50)}).verdict);
    }
    nodes.compare_data();
  }
  EXPECT_EQ(outcomes.size(), 2U);
  EXPECT_GT(listings.size(), 30U);
}

TEST_P(DifferentialRandomScripts, KeepTheStampAndTheNotesAlike) {
  std::set<std::uint64_t> stamps;
  std::size_t notes = 0;
  std::size_t rollbacks = 0;
  core::GuardReading last;
  for (std::uint64_t step = 1; step <= 150; ++step) {
    nodes.pass(draw_span());
    if (step > 20 && random.percent(10)) {
      random.percent(50) ? nodes.flush() : nodes.swap_other_databases();
    }
    run(draw_batch());
    if (random.percent(5)) {
      nodes.command({"ZADD", side_key(keys::floors), "8000000000000000", "no room"});
    }
    const bool replaces = random.percent(30);
    const command::CheckHealth check{.new_stamp = {.id = replaces ? step : 0, .history = "run:0"},
                                     .void_stamp = random.percent(70) ? last.stamp.id : 0,
                                     .known_stamp = !replaces && random.percent(80) ? last.stamp.id : 0,
                                     .known_checks = {last.checks_after.now + random.pick({0, 0, 0, 1}),
                                                      random.percent(20) ? last.checks_after.own : 0},
                                     .watched = draw_span(),
                                     .floor = random.percent(30) ? nodes.now() - random.pick({0, 5'000'000}) : 0,
                                     .note = random.pick({"", "one", "two"}),
                                     .host = draw_client(),
                                     .note_life = draw_span()};
    const core::Health health = run_one(check, draw_rules());
    nodes.compare_data();
    last = health.guard.value_or(last);
    stamps.insert(last.stamp.id);
    notes += health.notes.size();
    rollbacks += health.guard && last.checks_after.now == last.checks_before.now ? 1U : 0U;
  }
  EXPECT_GT(stamps.size(), 4U);
  EXPECT_GT(notes, 0U);
  EXPECT_GT(rollbacks, 0U);
}

INSTANTIATE_TEST_SUITE_P(Seed, DifferentialRandomScripts, ::testing::Range<std::uint64_t>(1, 3));

TEST_F(DifferentialScripts, TrimTheCountsOfChecksAndNeverLowerOne) {
  const auto own_count = [&](std::uint64_t client) {
    return run_one(command::CheckHealth{}, {.reads_stamp = true, .client = client}).guard.value().checks_before.own;
  };
  NodePair::Words fill{"ZADD", side_key(keys::checks), "4091", std::string(keys::all_checks)};
  for (int client = 1; client < 4092; ++client) {
    fill.insert(fill.end(), {std::to_string(client), fmt::format("{:016x}", client)});
  }
  nodes.command(fill);
  for (std::uint64_t client = 4092; client < 4100; ++client) {
    own_count(client);
  }
  nodes.compare_data();
  EXPECT_EQ(nodes.command({"ZCARD", side_key(keys::checks)}).integer, 4096);
  EXPECT_GE(own_count(2), 2);
}

TEST_F(DifferentialScripts, LetANodeRestAfterASweepOfMoreThanAFewRecords) {
  int name = 0;
  const auto count_overdue = [&](int new_records) {
    for (const int end = name + new_records; name < end; ++name) {
      nodes.command({"SET", side_key(keys::record, std::to_string(name)), "token 1 30000 0"});
      nodes.command({"ZADD", side_key(keys::index), "1", std::to_string(name)});
    }
    const core::Rules rules{.expiry = Expiry::confirmed, .now = nodes.now() / 1000};
    return run_one(command::Sweep{.longest_span = Millis(60'000)}, rules).overdue.size();
  };
  EXPECT_EQ(count_overdue(8), 8U);
  EXPECT_EQ(count_overdue(81), 80U);
  nodes.pass(Millis(11));
  EXPECT_EQ(count_overdue(0), 0U);
  nodes.pass(Millis(2));
  EXPECT_EQ(count_overdue(0), 9U);
  EXPECT_EQ(nodes.command({"PTTL", side_key(keys::resting)}).integer, 12);
  nodes.compare_data();

  // A clock that steps back makes the rest seem long.
  nodes.command({"SET", side_key(keys::resting), "1", "PX", "3600000"});
  EXPECT_EQ(count_overdue(1), 1U);
}

TEST_F(DifferentialScripts, TrimTheFloorsAndStillRefuseAnOldFence) {
  const auto claim = [&](int number, core::NodeTime fence) {
    std::vector<std::string> names;
    names.reserve(1000);
    for (int key = 0; key < 1000; ++key) {
      names.push_back(fmt::format("{}:{}", number, key));
    }
    const Bid bid{.names = core::Names(names), .token = "token"};
    const Verdict verdict = run_one(command::Claim{{std::make_shared<Bid>(bid), Millis(1)}, fence}).verdict;
    release(bid);
    return verdict;
  };
  for (int number = 0; number < 35; ++number) {
    ASSERT_EQ(claim(number, nodes.now() + number), Verdict::yes);
  }
  nodes.compare_data();
  EXPECT_LE(nodes.command({"ZCARD", side_key(keys::floors)}).integer, 32'768);
  EXPECT_EQ(claim(0, nodes.now()), Verdict::low_fence);
}

}  // namespace
}  // namespace redlock::sim
