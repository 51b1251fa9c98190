#include <gtest/gtest.h>

#include <algorithm>

#include "sim/mutations.hpp"
#include "sim/rare_branches.hpp"
#include "sim/scenario.hpp"

namespace redlock::sim {
namespace {

using core::Verdict;

TEST(Seeds, KeepEveryGuarantee) {
  Tally tally;
  for (std::uint64_t seed = 1; seed <= SIM_SEEDS; ++seed) {
    const auto violation = run_seed(seed, tally);
    ASSERT_FALSE(violation) << trace_seed(seed) << "Replay it with: scripts/soak 1 " << seed;
  }
  // The few seeds of a sanitizer build need not reach every rare case.
  if constexpr (SIM_SEEDS < 1000) {
    return;
  }

  // It takes more seeds to reach every rare branch, which `scripts/test --full` checks.
  const std::string unreached = branches_reached_less_than(1);
  EXPECT_LT(std::ranges::count(unreached, '\n'), std::ssize(core::rare_branches()) / 4) << unreached;
  EXPECT_GT(std::ranges::min(tally.grants), 0U) << "a kind of lock was never granted";
  EXPECT_GT(std::ranges::min(tally.batches), 0U) << "a kind of command never travelled in a batch";
  for (const Verdict verdict : {Verdict::restored, Verdict::queued, Verdict::low_fence, Verdict::recorded}) {
    EXPECT_GT(tally.verdicts.at(static_cast<std::size_t>(verdict)), 0U) << static_cast<int>(verdict);
  }
  for (const Errc code : {Errc::busy, Errc::unavailable, Errc::cancelled, Errc::lost, Errc::overloaded, Errc::closed}) {
    EXPECT_GT(tally.failures[code], 0U) << to_string(code);
  }
  EXPECT_GT(std::ranges::min(tally.hand_overs), 0U) << "a kind of hand-over never succeeded";
  EXPECT_GT(tally.refused_adoptions, 0U);
  EXPECT_GT(tally.changes_told, 0U);
  EXPECT_GT(tally.partitions, 0U);
  EXPECT_GT(tally.balances, 0U);
  EXPECT_GT(tally.losses, 0U);
  EXPECT_GT(tally.lost_scripts, 0U);
  EXPECT_GT(tally.queries, 0U);
  EXPECT_GT(tally.bursts, 0U);
  EXPECT_GT(tally.passed_on, 0U);
  EXPECT_GT(tally.grant_notices, 0U);
  EXPECT_GT(tally.listed_batches, 0U);
  EXPECT_GT(tally.fences_after_clock_steps, 0U);
  EXPECT_GT(tally.fences_after_data_loss, 0U);
  EXPECT_GT(tally.grants_after_node_clock_steps.at(static_cast<std::size_t>(Expiry::confirmed)), 0U);
  EXPECT_GT(tally.grants_with_all_clocks_wrong, 0U);
  EXPECT_GT(tally.fences_kept_by_copied_floors, 0U);
  EXPECT_GT(tally.grants_after_stays, 0U);
  EXPECT_GT(tally.grants_after_wipes, 0U);
  EXPECT_GT(tally.grants_after_deleted_keys, 0U);
  EXPECT_GT(tally.grants_after_rollbacks, 0U);
  EXPECT_GT(tally.grants_to_first_release, 0U);
}

TEST(Simulator, ASeedAlwaysTellsTheSameStory) {
  EXPECT_EQ(trace_seed(7), trace_seed(7));
  EXPECT_NE(trace_seed(7), trace_seed(8));
}

// Searches 20,000 seeds, and starts with `likely_seed`, which found the violation when it was last set. A change to the
// engine gives each seed another story, so the search may then take minutes. It prints the seed to put here instead.
void expect_violation(const std::string& rule, std::uint64_t likely_seed, const Mutation& mutate,
                      const Mutation& safeguard = {}) {
  Tally tally;
  for (std::uint64_t tries = 0; tries <= 20'000; ++tries) {
    const std::uint64_t seed = tries == 0 ? likely_seed : tries;
    if (const auto violation = run_seed(seed, tally, mutate); violation && violation->rule == rule) {
      fmt::print("Seed {} violates {}.\n", seed, rule);
      EXPECT_NE(trace_seed(seed, mutate).find("VIOLATION of " + rule), std::string::npos);
      EXPECT_FALSE(run_seed(seed, tally, safeguard)) << "seed " << seed << " fails with the safeguard too";
      return;
    }
  }
  FAIL() << "no seed violates " << rule;
}

TEST(Mutation, WithoutTheGuardALockIsGrantedTwice) {
  expect_violation("exclusion", 34, [](sim::Setup& setup) { setup.config.restart_guard = false; });
}

Mutation always_expecting_exclusion_of(Expiry expiry) {
  return [expiry](sim::Setup& setup) {
    setup.config.expiry = expiry;
    setup.expects_exclusion_always = true;
  };
}

TEST(Mutation, WithClassicExpiryALockIsGrantedTwiceWhereConfirmedHolds) {
  expect_violation("exclusion", 85, always_expecting_exclusion_of(Expiry::classic),
                   always_expecting_exclusion_of(Expiry::confirmed));
}

TEST(Mutation, IfARecordEndsWithItsKeyALockIsGrantedTwice) {
  expect_violation("exclusion", 81, [](sim::Setup& setup) { setup.distort = end_keyless_records; });
}

TEST(Mutation, IfUptimeEndsAGuardALockIsGrantedTwice) {
  expect_violation("exclusion", 90, [](sim::Setup& setup) { setup.distort = believe_uptime; });
}

TEST(Mutation, WithoutTheCountOfChecksALockIsGrantedTwice) {
  expect_violation("exclusion", 245, [](sim::Setup& setup) { setup.distort = hide_check_counts; });
}

TEST(Mutation, WithoutCopiedFloorsAFenceFalls) {
  // It takes five nodes for a quorum to lose its floors while two keep them.
  const Mutation five_nodes = [](sim::Setup& setup) { setup.config.nodes.resize(5); };
  expect_violation(
      "fences", 1217,
      [&](sim::Setup& setup) {
        five_nodes(setup);
        setup.tamper = copy_no_floor;
      },
      five_nodes);
}

TEST(Mutation, WithoutTheDriftMarginALockIsGrantedTwice) {
  expect_violation("exclusion", 503, [](sim::Setup& setup) { setup.config.drift_factor = 0; });
}

TEST(Mutation, WithoutTheWindowABurstFails) {
  expect_violation("load", 136, [](sim::Setup& setup) { setup.config.window = 1'000'000'000; });
}

TEST(Mutation, WithoutFloorsAFenceFalls) {
  expect_violation("fences", 3, [](sim::Setup& setup) {
    setup.tamper = [](core::Batch& /*batch*/, testing::Keyspace& data) { data.del(keys::side_key(keys::floors)); };
  });
}

}  // namespace
}  // namespace redlock::sim
