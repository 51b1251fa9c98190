// Follows the changelog's "To upgrade from 0.2.0" while four replicas of service.cpp contend.

#include <csignal>
#include <deque>
#include <iostream>

#include "fleet.hpp"
#include "history.hpp"

namespace redlock::compat {
namespace {

using namespace std::chrono_literals;
using support::eventually;
using support::RedisServer;

constexpr std::size_t replica_count = 4;
constexpr std::chrono::seconds max_ttl = 10s;

// A guard, a stay or a lease that is left to expire would each cost twice this.
constexpr auto outage = max_ttl / 2;

class UpgradeUnderLoad : public Fleet {
 protected:
  UpgradeUnderLoad() : Fleet(5) {}

  // The old replicas meet nodes that have long been up, so they trust those without having watched them.
  void SetUp() override {
    Fleet::SetUp();
    use("REDLOCK_RESTART_GUARD=1");
    use("REDLOCK_MAX_TTL=" + std::to_string(max_ttl.count()));
    use("REDLOCK_NODE_TIMEOUT=2s");  // A busy machine is no outage.
    ASSERT_TRUE(wait_for_uptime(nodes, static_cast<int>(max_ttl.count()) + 3));
    while (old_replicas.size() < replica_count) {
      old_replicas.emplace_back(Words{OLD_SERVICE}, old().environment);
    }
    ASSERT_TRUE(std::ranges::all_of(old_replicas, is_working));
  }

  /// Whether it has had every kind of lock, and has run for long enough to renew a lease.
  static bool is_working(const support::Watched& replica) {
    return std::ranges::all_of(Words{"renewed", "held try order", "held waiting account", "held fenced account",
                                     "held shared account", "held permit pool"},
                               [&](const std::string& line) { return replica.says(line); });
  }

  static void stop(support::Watched& replica) {
    replica.process.signal(SIGTERM);
    ASSERT_TRUE(eventually([&] { return !replica.process.running(); }));
    EXPECT_EQ(replica.process.wait(), 0);
  }

  /// Step 1.
  void run_the_doctor() {
    const support::Finished doctor = today().run({"doctor", "--wait-all", "90s"});
    ASSERT_EQ(doctor.status, 0) << doctor.output;
    // The doctor tries the rights that only inspection needs, and passes without them.
    on_all({"ACL", "LOG", "RESET"});
  }

  /// Step 1 on Kubernetes, where the new manifests replace each node's pod once the last one is ready.
  void roll_the_nodes() {
    for (RedisServer& node : nodes) {
      node.restart();
      node.dir().write("probe-password", "probe");
      node.command({"ACL", "SETUSER", "probe", "on", ">probe", "+info", "+get", "~" + side_key("stamp")});
      const Words probe{"env", "--chdir=" + node.dir().path(), "sh", READY_SCRIPT};
      while (support::run(probe, today().environment).status != 0) {
        ASSERT_LT(std::stoi(info_field(node, "uptime_in_seconds")), 10 * max_ttl.count()) << "it never turns ready";
        std::this_thread::sleep_for(500ms);
      }
    }
  }

  void replace_a_replica() {
    stop(old_replicas.at(new_replicas.size()));
    new_replicas.emplace_back(Words{TODAYS_SERVICE}, today().environment);
  }

  /// Step 4. Cron jobs of both releases run in between.
  void roll_the_clients() {
    while (new_replicas.size() < replica_count) {
      replace_a_replica();
      ASSERT_TRUE(is_working(new_replicas.back())) << history();
      EXPECT_TRUE(starts_at_once(old().job("cron")));
      EXPECT_TRUE(starts_at_once(today().job("cron")));
    }
  }

  void expect_no_harm() {
    std::ranges::for_each(new_replicas, stop);
    const History all = history();
    std::cout << all << '\n';
    EXPECT_GT(all.handovers, 30) << "the releases hardly contended";
    EXPECT_EQ(all.overlaps, 0);
    EXPECT_EQ(all.fences_out_of_order, 0);
    EXPECT_LT(all.longest_vacancy, outage);
    EXPECT_TRUE(all.troubles.empty());
  }

  History history() const { return history_of(lines_of(old_replicas), lines_of(new_replicas)); }

  /// Reading the whole history takes a while, so this leaves the replicas some time in between.
  template <class Condition>
  ::testing::AssertionResult history_comes_to_show(Condition condition) const {
    const bool is_shown = eventually(
        [&] {
          std::this_thread::sleep_for(500ms);
          return condition(history());
        },
        6 * max_ttl);
    std::cout << history() << '\n';
    return ::testing::AssertionResult(is_shown);
  }

  std::deque<support::Watched> old_replicas;
  std::deque<support::Watched> new_replicas;

 private:
  static std::string lines_of(const std::deque<support::Watched>& replicas) {
    std::string lines;
    for (const support::Watched& replica : replicas) {
      const std::string output = replica.output();
      lines += output.substr(0, output.rfind('\n') + 1);
    }
    return lines;
  }
};

TEST_P(UpgradeUnderLoad, CostsNoCallAndNoLease) {
  ASSERT_NO_FATAL_FAILURE(run_the_doctor());
  ASSERT_NO_FATAL_FAILURE(roll_the_clients());
  expect_no_harm();
}

// The next tests need nodes with no ACL, which a restart would lose.
using UpgradeWithNoAcl = UpgradeUnderLoad;

TEST_P(UpgradeWithNoAcl, OnKubernetesCostsNoCallAndNoLease) {
  support::Watched watcher({today().command, "watch", "lock-watcher"}, today().environment);
  ASSERT_NO_FATAL_FAILURE(roll_the_nodes());
  ASSERT_NO_FATAL_FAILURE(roll_the_clients());
  expect_no_harm();
  EXPECT_TRUE(watcher.process.running()) << watcher.output();
}

TEST_P(UpgradeWithNoAcl, ControlWithAnotherPrefixHasOverlapsAndFallingFences) {
  today().environment.emplace_back("REDLOCK_KEY_PREFIX=other:");
  ASSERT_NO_FATAL_FAILURE(run_the_doctor());
  // Fences follow the nodes' clocks under either prefix, so they would only seldom fall.
  ASSERT_EQ(today().run({"raise-fences", "4000000000000000"}).status, 0);
  replace_a_replica();
  EXPECT_TRUE(
      history_comes_to_show([](const History& all) { return all.overlaps > 0 && all.fences_out_of_order > 0; }));
}

TEST_P(UpgradeWithNoAcl, ControlThatWipesTheNodesHasAnOutage) {
  ASSERT_NO_FATAL_FAILURE(run_the_doctor());
  on_all({"FLUSHALL"});
  new_replicas.emplace_back(Words{TODAYS_SERVICE}, today().environment);
  EXPECT_TRUE(history_comes_to_show([](const History& all) {
    return all.longest_vacancy >= outage && all.count("lost own:") > 0 && all.count("acquire unavailable") > 0 &&
           all.count("stayed ") > 0;
  }));
}

constexpr Pairing from_0_2_0{.release = old_releases[1], .old_leads = true};
constexpr Pairing under_its_acl{.release = old_releases[1], .old_leads = true, .restricted = true};

INSTANTIATE_TEST_SUITE_P(From, UpgradeUnderLoad, ::testing::Values(from_0_2_0, under_its_acl),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(From, UpgradeWithNoAcl, ::testing::Values(from_0_2_0), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
