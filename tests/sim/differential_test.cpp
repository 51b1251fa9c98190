#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "sim/random.hpp"
#include "sim/twins.hpp"

namespace redlock::sim {
namespace {

using core::Batch;
using core::Bid;
using core::Kind;
using core::Millis;
using core::Op;
using core::Verdict;

Batch single(Op op, core::Arguments arguments, const core::Rules& rules) {
  return {.op = op,
          .commands = {{.op = op, .arguments = std::make_shared<core::Arguments>(std::move(arguments))}},
          .rules = rules};
}

class Differential : public ::testing::TestWithParam<std::uint64_t> {
 protected:
  std::string draw_key() { return random.pick({"a", "a", "b", "c"}); }
  std::string draw_client() { return fmt::format("{:016x}", random.below(3)); }
  Millis draw_span() { return Millis(random.pick({1, 50, 50, 100, 101, 1100, 3000})); }

  core::WallTime draw_wall_time() { return (twins.now() / 1000) + random.pick({-3000, 0, 0, 0, 50, 9000}); }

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
      bid.permits = 3;
      bid.names = {"p"};
      bid.places = random.pick<std::vector<int>>({{0}, {1}, {2}, {0, 1}, {1, 2}});
    } else if (bid.kind == Kind::exclusive && random.percent(30)) {
      bid.names = {"a", random.pick({"b", "c"})};
    }
    if (random.percent(75)) {
      const core::NodeTime arrival = twins.now() - random.pick({0, 1, 200'000});
      bid.ticket = fmt::format("{}:{}:{}:{}{}", arrival, bid.kind == Kind::shared ? 'r' : 'w', draw_client(), token,
                               bid.key_count() > 1 ? "*2" : "");
    }
    return std::make_shared<Bid>(bid);
  }

  // The new token mostly takes the old one's place among the bids.
  void draw_swap(core::Command& command, std::shared_ptr<const Bid>& from) {
    command.arguments = std::make_shared<core::Arguments>(core::Swap{from->token, from->kind, random.percent(50)});
    if (random.percent(70)) {
      Bid to = *from;
      to.token = std::to_string(random.bits());
      to.ticket = {};
      to.kind = to.kind == Kind::exclusive && to.names.size() == 1 && random.percent(40) ? Kind::shared : to.kind;
      command.bid = std::make_shared<Bid>(to);
      from = random.percent(80) ? command.bid : from;
    }
  }

  // A few bids come up again and again, so that commands meet the keys and tickets of earlier ones.
  Batch draw_batch() {
    Batch batch{.op = random.pick({Op::set, Op::set, Op::claim, Op::claim, Op::claim, Op::claim, Op::renew, Op::swap,
                                   Op::swap, Op::release, Op::release})};
    batch.listening = random.percent(75);
    batch.rules = draw_rules();
    for (int left = random.pick({1, 1, 2, 5}); left > 0; --left) {
      auto& bid = bids.at(random.below(bids.size()));
      if (!bid || random.percent(10)) {
        bid = draw_bid();
      }
      core::Command command{.op = batch.op, .bid = bid, .ttl = draw_span()};
      command.promise = {.version = 1 + random.below(3),
                         .span = command.ttl + Millis(random.pick({0, 0, 0, 50})),
                         .due = draw_wall_time() + command.ttl.count()};
      if (batch.op == Op::set && (bid->names.size() > 1 || bid->kind != Kind::exclusive)) {
        command.bid = std::make_shared<Bid>(
            Bid{.names = {bid->names.front()}, .token = bid->token + (bid->kind == Kind::shared ? "w" : "")});
      }
      if (batch.op == Op::swap) {
        draw_swap(command, bid);
      }
      command.passes = random.percent(20) ? twins.now() - random.pick({0, 100'000}) : 0;
      command.has_successor = random.percent(30);
      command.keep_waiting = !bid->ticket.empty() && random.percent(40);
      if (bid->kind == Kind::exclusive && random.percent(70)) {
        command.fence = twins.now() + random.pick({-500'000'000, -5'000'000, 0, 1});
      }
      batch.commands.push_back(command);
    }
    return batch;
  }

  // Sweeps, and then drops some of what the sweep reports, and stores watched time for the rest. Returns how many
  // records that was.
  std::size_t tidy() {
    const core::Sweep sweep{.longest_span = draw_span(),
                            .shortest_span = random.percent(30) ? draw_span() : Millis(0),
                            .span_life = draw_span(),
                            .names = random.pick<std::vector<std::string>>({{}, {"a"}, {"b", "c"}})};
    const auto result = twins.execute(single(Op::sweep, sweep, draw_rules()));
    const auto& swept = std::get<core::Swept>(*result.replies.at(0).report);
    std::vector<core::Revision> revisions;
    for (const auto& records : {swept.overdue, swept.asked_for}) {
      for (const core::Record& record : records) {
        revisions.push_back({record.key, record.token, random.percent(60) ? record.version : 1 + random.below(3),
                             random.percent(65) ? std::nullopt : std::optional(draw_span())});
      }
    }
    twins.execute(single(Op::revise, revisions, draw_rules()));
    return revisions.size();
  }

  core::Health check_health(const core::Check& check, const core::Rules& rules) {
    return std::get<core::Health>(*twins.execute(single(Op::check_health, check, rules)).replies.at(0).report);
  }

  void meddle() {
    const std::string key = draw_key();
    const std::string channel = std::string(Twins::side_prefix) + "wake:" + draw_client();
    switch (random.below(40)) {
      case 0:
        twins.set(key, "foreign", random.percent(80) ? std::optional(draw_span().count()) : std::nullopt);
        break;
      case 1:
        twins.set_other_type(key, draw_span().count());
        break;
      case 2:
        twins.allow_publish(random.percent(80));
        break;
      case 3:
      case 4:
        twins.subscribe(channel, random.percent(75));
        break;
      case 5:
      case 6:
      case 8:
      case 9:
        twins.del(key);
        break;
      case 7:
        if (random.percent(20)) {
          twins.set(std::string(Twins::side_prefix) + "record:" + key, "unreadable", 100);
        } else {
          // That is the token by which an operator frees such a record.
          const Bid unknown{.names = {key}, .token = "?"};
          twins.execute({.op = Op::release, .commands = {{.op = Op::release, .bid = std::make_shared<Bid>(unknown)}}});
        }
        break;
      case 10:
        // Everything lapses, so that claims find their way open.
        twins.pass(Millis(20'000));
        for (const std::string& record : twins.data().keys("__redlock__:record")) {
          twins.del(record);
        }
        break;
      default:
        twins.pass(random.percent(25) ? draw_span() : Millis(0));
    }
  }

  Random random{GetParam()};
  Twins twins;
  std::array<std::shared_ptr<const Bid>, 8> bids;
};

TEST_P(Differential, TheMemoryNodeAnswersAndStoresAsRedisDoes) {
  std::set<std::pair<Op, Verdict>> outcomes;
  std::size_t notices = 0;
  std::size_t swept = 0;
  std::size_t reservations = 0;
  for (int step = 0; step < 1200; ++step) {
    meddle();
    swept += random.percent(50) ? tidy() : 0;
    if (random.percent(20)) {
      const Bid watcher{.kind = random.pick({Kind::exclusive, Kind::permit}),
                        .names = {random.pick({"a", "b", "p"})},
                        .ticket = random.percent(80) ? fmt::format("{:016}:w:{}:{}", 0, draw_client(), step % 3) : "",
                        .permits = random.pick({0, 2, 1000})};
      twins.compare_entries(Op::watch, watcher, draw_rules());
    }
    const Batch batch = draw_batch();
    const auto result = twins.execute(batch);
    twins.compare_data();
    for (const core::Reply& reply : result.replies) {
      outcomes.emplace(batch.op, reply.verdict);
      reservations += reply.reservation != 0 ? 1U : 0U;
    }
    notices += result.notices.size();
  }
  // Four for a set, six for a claim, three for a renewal, three for a swap and two for a release.
  EXPECT_EQ(outcomes.size(), 18U) << ::testing::PrintToString(outcomes);
  EXPECT_GT(reservations, 0U);
  EXPECT_GT(swept, 0U);
  EXPECT_GT(notices, 0U);
}

TEST_P(Differential, TheMemoryNodeAnswersOperatorsAsRedisDoes) {
  std::set<Verdict> outcomes;
  std::set<std::string> reports;
  for (int step = 0; step < 200; ++step) {
    meddle();
    const Batch locks = draw_batch();
    twins.execute(locks);
    reports.insert(twins.compare_entries(Op::inspect, {.names = {random.pick({"a", "b", "p"})}}, draw_rules()));
    reports.insert(twins.compare_entries(Op::scan, {.names = {random.pick({"", "", "a", "p"})}}, draw_rules()));
    const core::Command shorten{.op = Op::shorten, .bid = locks.commands.front().bid, .ttl = draw_span()};
    outcomes.insert(twins.execute({.op = Op::shorten, .commands = {shorten}}).replies.at(0).verdict);
    twins.compare_data();
  }
  EXPECT_EQ(outcomes.size(), 2U);
  EXPECT_GT(reports.size(), 50U);
}

TEST_P(Differential, TheMemoryNodeKeepsItsStampAndNotesAsRedisDoes) {
  std::set<std::uint64_t> stamps;
  std::size_t notes = 0;
  std::size_t rollbacks = 0;
  core::Health last;
  for (std::uint64_t step = 1; step <= 150; ++step) {
    twins.pass(draw_span());
    if (step > 20 && random.percent(10)) {
      random.percent(50) ? twins.flush() : twins.swap_other_databases();
    }
    twins.execute(draw_batch());
    if (random.percent(5)) {
      twins.zadd("__redlock__:floors", 8'000'000'000'000'000, "no room");
    }
    const bool replaces = random.percent(30);
    const core::Check check{.new_stamp = {.id = replaces ? step : 0, .history = "run:0"},
                            .void_stamp = random.percent(70) ? last.stamp.id : 0,
                            .known_stamp = !replaces && random.percent(80) ? last.stamp.id : 0,
                            .known_checks = {last.checks_after.now + random.pick({0, 0, 0, 1}),
                                             random.percent(20) ? last.checks_after.own : 0},
                            .watched = draw_span(),
                            .floor = random.percent(30) ? twins.now() - random.pick({0, 5'000'000}) : 0,
                            .note = random.pick({"", "one", "two"}),
                            .host = draw_client(),
                            .note_life = draw_span()};
    const core::Health health = check_health(check, draw_rules());
    twins.compare_data();
    last = health.has_script_reply ? health : last;
    stamps.insert(health.stamp.id);
    notes += health.notes.size();
    rollbacks += health.has_script_reply && health.checks_after == health.checks_before ? 1U : 0U;
  }
  EXPECT_GT(stamps.size(), 4U);
  EXPECT_GT(notes, 0U);
  EXPECT_GT(rollbacks, 0U);
}

TEST(DifferentialChecks, AreTrimmedAlikeAndNeverFall) {
  Twins twins;
  const auto check = [&](std::uint64_t client) {
    const core::Command command{.op = Op::check_health, .arguments = std::make_shared<core::Arguments>(core::Check{})};
    const auto result = twins.execute(
        {.op = Op::check_health, .commands = {command}, .rules = {.reads_stamp = true, .client = client}});
    return std::get<core::Health>(*result.replies.at(0).report).checks_before.own;
  };
  for (int client = 1; client < 4092; ++client) {
    twins.zadd("__redlock__:checks", client, fmt::format("{:016x}", client));
  }
  twins.zadd("__redlock__:checks", 4091, "*");
  for (std::uint64_t client = 4092; client < 4100; ++client) {
    check(client);
  }
  twins.compare_data();
  EXPECT_EQ(twins.data().members("__redlock__:checks").size(), 4096U);
  EXPECT_GE(check(2), 2);
}

TEST(DifferentialSweeps, LetANodeRestAlikeAfterMoreThanAFewRecords) {
  Twins twins;
  int name = 0;
  const auto sweep = [&](int new_records) {
    for (const int end = name + new_records; name < end; ++name) {
      twins.set(fmt::format("__redlock__:record:{}", name), "token 1 30000 0", std::nullopt);
      twins.zadd("__redlock__:records", 1, std::to_string(name));
    }
    const core::Rules rules{.expiry = Expiry::confirmed, .now = twins.now() / 1000};
    const auto result = twins.execute(single(Op::sweep, core::Sweep{.longest_span = Millis(60'000)}, rules));
    return std::get<core::Swept>(*result.replies.at(0).report).overdue.size();
  };
  EXPECT_EQ(sweep(8), 8U);
  EXPECT_EQ(sweep(501), 500U);
  twins.pass(Millis(79));
  EXPECT_EQ(sweep(0), 0U);
  twins.pass(Millis(2));
  EXPECT_EQ(sweep(0), 9U);
  EXPECT_EQ(twins.data().pttl("__redlock__:resting"), 80);
  twins.compare_data();

  // A clock that steps back makes the rest seem long.
  twins.set("__redlock__:resting", "1", 3'600'000);
  EXPECT_EQ(sweep(1), 1U);
}

INSTANTIATE_TEST_SUITE_P(Seed, Differential, ::testing::Range<std::uint64_t>(1, 4));

TEST(DifferentialFloors, AreTrimmedAlikeAndStillRefuseAnOldFence) {
  Twins twins;
  const auto claim = [&](int number, core::NodeTime fence) {
    std::vector<std::string> names;
    names.reserve(1000);
    for (int key = 0; key < 1000; ++key) {
      names.push_back(fmt::format("{}:{}", number, key));
    }
    const Bid bid{.names = core::Names(names), .token = "token"};
    const core::Command command{.op = Op::claim, .bid = std::make_shared<Bid>(bid), .ttl = Millis(1), .fence = fence};
    const Verdict verdict = twins.execute({.op = Op::claim, .commands = {command}}).replies.at(0).verdict;
    twins.execute({.op = Op::release, .commands = {{.op = Op::release, .bid = command.bid}}});
    return verdict;
  };
  for (int number = 0; number < 35; ++number) {
    ASSERT_EQ(claim(number, twins.now() + number), Verdict::yes);
  }
  twins.compare_data();
  EXPECT_LE(twins.data().members("__redlock__:floors").size(), 32'768U);
  EXPECT_EQ(claim(0, twins.now()), Verdict::low_fence);
}

}  // namespace
}  // namespace redlock::sim
