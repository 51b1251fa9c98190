// The procedures of docs/operations.md, step by step, while clients fight over one lock.

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "command.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Runbook : public ::testing::Test {
 protected:
  void SetUp() override { options.nodes = nodes.addresses(); }

  void TearDown() override {
    services = {};
    EXPECT_EQ(overlaps, 0);
    EXPECT_EQ(stale_fences, 0);
    RecordProperty("grants", grants);
  }

  /// Restarts one service after another with the present settings, so that old and new ones contend meanwhile.
  void deploy() {
    for (std::jthread& service : services) {
      service = {};
      service = std::jthread([this, client = open_ready(options), lock_ttl = ttl](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          work(client.acquire("order", {.ttl = lock_ttl, .wait = forever, .fenced = true, .stop = stop}));
        }
      });
      expect_progress();
    }
  }

  void expect_progress() const {
    const int before = grants;
    EXPECT_TRUE(eventually([&] { return grants > before + 20; }));
  }

  Finished wait_for_all() const {
    Words command{REDLOCK_COMMAND, "doctor",    "--wait-all",
                  "90s",           "--max-ttl", std::to_string(options.max_ttl.count()) + "ms"};
    for (const std::string& node : options.nodes) {
      command.insert(command.end(), {"--nodes", node});
    }
    return run(command);
  }

  Nodes nodes{5};
  Options options{.max_ttl = 3s};
  std::chrono::milliseconds ttl = 3s;

 private:
  void work(const Result<Lease>& lease) {
    if (!lease) {
      return;
    }
    const std::int64_t fence = lease->fence().value();
    const std::int64_t before = last_fence.exchange(fence);
    std::this_thread::sleep_for(1ms);
    const bool alone = last_fence == fence;
    // A holder that was paused past its lease proves nothing.
    if (lease->valid()) {
      overlaps += alone ? 0 : 1;
      stale_fences += before < fence ? 0 : 1;
      ++grants;
    }
  }

  std::atomic<std::int64_t> last_fence = 0;
  std::atomic<int> grants = 0;
  std::atomic<int> overlaps = 0;
  std::atomic<int> stale_fences = 0;
  std::array<std::jthread, 4> services;
};

// With three nodes, one that is restarted too soon leaves no quorum.
TEST_F(Runbook, RollingRestart) {
  options.nodes.resize(3);
  deploy();
  const Client client = open_ready(options);
  const auto long_job = client.acquire("long job", {.wait = 60s});
  for (std::size_t node = 0; node < 3; ++node) {
    ASSERT_TRUE(exited(wait_for_all(), 0, "3 of 3 nodes can vote"));
    EXPECT_EQ(std::ranges::count(client.stats().nodes, NodeState::voting, &NodeStatus::state), 3);
    nodes[node].restart();
    expect_progress();
  }
  EXPECT_TRUE(long_job.value().valid());
}

TEST_F(Runbook, ReplaceANode) {
  deploy();
  nodes[4].kill();
  expect_progress();
  const RedisServer replacement;
  options.nodes[4] = replacement.address();
  ASSERT_TRUE(exited(wait_for_all(), 0, "5 of 5 nodes can vote"));
  deploy();
}

TEST_F(Runbook, GrowAndShrinkOneNodeAtATime) {
  for (const std::size_t count : {3U, 4U, 5U, 4U, 3U}) {
    options.nodes = nodes.addresses();
    options.nodes.resize(count);
    deploy();
  }
}

TEST_F(Runbook, RaiseAndLowerMaxTtl) {
  for (const auto& [max_ttl, lock_ttl] : {std::pair{2s, 2s}, {4s, 2s}, {4s, 4s}, {4s, 2s}, {2s, 2s}}) {
    options.max_ttl = max_ttl;
    ttl = lock_ttl;
    deploy();
  }
}

TEST_F(Runbook, FreeAStuckLock) {
  deploy();
  const auto dead = open_ready(options).acquire("order", {.wait = 60s, .auto_renew = false});
  // As if its holder had died with a long TTL.
  for (const RedisServer& node : nodes) {
    node.command({"SET", "order", dead.value().token(), "EX", "900"});
  }
  const Words variables{"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_MAX_TTL=3s", "REDLOCK_NODE_TIMEOUT=60s"};
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "inspect", "order"}, variables), 0, dead->token()));
  EXPECT_TRUE(exited(run({REDLOCK_COMMAND, "release", "order", "--token", dead->token()}, variables), 0));
  expect_progress();
}

}  // namespace
}  // namespace redlock::support
