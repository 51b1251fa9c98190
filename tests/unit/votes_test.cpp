#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/votes.hpp"

namespace redlock::core {
namespace {

constexpr Outcome won = Outcome::won;
constexpr Outcome lost = Outcome::lost;
constexpr Outcome pending = Outcome::pending;

/// One letter for each node: y for yes, r for restored, n for no, f for a failure, . for no answer yet, and - for a
/// node that is no voter, although it says yes.
Votes votes_of(std::string_view answers) {
  const Quorum quorum(answers.size());
  Votes votes(quorum, quorum.all_nodes().where([&](Node node) { return answers[node] != '-'; }));
  for (const Node node : quorum.all_nodes()) {
    if (const char answer = answers[node]; answer == 'f') {
      votes.add_failure(node);
    } else if (answer == 'n') {
      votes.add(node, Verdict::no);
    } else if (answer != '.') {
      votes.add(node, answer == 'r' ? Verdict::restored : Verdict::yes);
    }
  }
  return votes;
}

struct VoteCase {
  std::string_view answers;
  Outcome heard;
  Outcome granted;
  Outcome token_was_missing;
  Outcome token_is_kept;
};

// clang-format off
constexpr auto vote_cases = std::to_array<VoteCase>({
    // answers  heard    granted  missing  kept
    {".",       pending, pending, pending, pending},
    {"y",       won,     won,     lost,    won},
    {"n",       won,     lost,    won,     lost},
    {"r",       won,     lost,    won,     lost},     // The lease had expired, and is not taken again.
    {"f",       lost,    lost,    lost,    lost},
    {"y.",      pending, pending, lost,    pending},  // Half of the nodes is no quorum.
    {"yn",      won,     lost,    lost,    lost},
    {"yy.",     won,     won,     lost,    won},      // The slowest node is not waited for.
    {"yn.",     won,     pending, pending, pending},
    {"nn.",     won,     lost,    won,     lost},
    {"yf.",     pending, pending, lost,    pending},
    {"yff",     lost,    lost,    lost,    lost},     // Failures are no refusals: this is `unavailable`.
    {"ynf",     won,     lost,    lost,    lost},
    {"y--",     lost,    lost,    lost,    lost},     // A guarded node's yes does not count.
    {"yrf",     won,     lost,    lost,    won},      // A lease on a bare quorum survives the death of one of its nodes.
    {"yr.",     won,     pending, pending, won},      // The last node could still show that the lease had expired.
    {"yrr",     won,     lost,    won,     lost},
    {"yy...",   pending, pending, pending, pending},
    {"yyynn",   won,     won,     lost,    won},
    {"yynn.",   won,     pending, pending, pending},
    {"yyrnn",   won,     lost,    won,     lost},
    {"nnff.",   pending, lost,    pending, lost},     // It cannot be won, but may yet be `busy`.
    {"yy--.",   pending, pending, lost,    pending},
});
// clang-format on

TEST(Votes, DecideAsTheTableSays) {
  for (const VoteCase& expected : vote_cases) {
    const Votes votes = votes_of(expected.answers);
    EXPECT_EQ(votes.heard(), expected.heard) << expected.answers;
    EXPECT_EQ(votes.granted(), expected.granted) << expected.answers;
    EXPECT_EQ(votes.token_was_missing(), expected.token_was_missing) << expected.answers;
    EXPECT_EQ(votes.token_is_kept(), expected.token_is_kept) << expected.answers;
  }
}

std::vector<std::string> all_answers(std::size_t nodes) {
  std::vector<std::string> all{""};
  while (all.front().size() < nodes) {
    for (const std::string& start : std::exchange(all, {})) {
      for (const char answer : std::string_view("yrnf.-")) {
        all.push_back(start + answer);
      }
    }
  }
  return all;
}

// If no single answer can change an outcome, then by induction no series of them can.
TEST(Votes, NoLaterAnswerChangesWhatIsDecided) {
  for (std::size_t nodes = 1; nodes <= 5; ++nodes) {
    for (const std::string& answers : all_answers(nodes)) {
      const Votes before = votes_of(answers);
      const std::size_t silent = answers.find('.');
      for (const char answer : std::string_view(silent == std::string::npos ? "" : "yrnf-")) {
        const Votes after = votes_of(std::string(answers).replace(silent, 1, 1, answer));
        for (const auto question : {&Votes::heard, &Votes::granted, &Votes::token_was_missing}) {
          ASSERT_TRUE((before.*question)() == pending || (before.*question)() == (after.*question)()) << answers;
        }
        ASSERT_TRUE(before.token_is_in_doubt() || before.token_is_kept() == after.token_is_kept()) << answers;
      }
      ASSERT_TRUE(before.token_is_kept() != won || !before.said(Verdict::yes).empty()) << answers;
    }
  }
}

TEST(Votes, CountTheYesOfABatchUntilItsNodeIsDisqualified) {
  NodeSet agreed;
  Votes votes = votes_of("y..");
  votes.count_yes_from(agreed);
  EXPECT_EQ(votes.granted(), pending);
  agreed.add(2);
  EXPECT_EQ(votes.granted(), won);
  votes.disqualify(2);
  EXPECT_EQ(votes.granted(), pending);
}

TEST(Quorum, IsTheSmallestSizeAtWhichAnyTwoShareANode) {
  for (std::size_t nodes = 1; nodes <= max_nodes; ++nodes) {
    const Quorum quorum(nodes);
    EXPECT_GT(2 * quorum.size(), nodes);
    EXPECT_LE(2 * (quorum.size() - 1), nodes);
    EXPECT_EQ(quorum.all_nodes().size(), nodes);
    EXPECT_FALSE(quorum.is_ruled_out_by(nodes - quorum.size()));
    EXPECT_TRUE(quorum.is_ruled_out_by(nodes - quorum.size() + 1));
  }
}

TEST(Quorum, NoMinorityMovesTheDecidingValue) {
  const Quorum quorum(5);
  const auto value_of = [](Node node) { return std::array{1000, 30, 10, 999, 20}.at(node); };
  EXPECT_EQ(quorum.deciding_value(quorum.all_nodes(), value_of, std::greater{}), 30);
  EXPECT_EQ(quorum.deciding_value(NodeSet::first(3), value_of, std::greater{}), 10);
  EXPECT_EQ(quorum.deciding_value(NodeSet::first(3), value_of, std::less{}), 1000);
}

}  // namespace
}  // namespace redlock::core
