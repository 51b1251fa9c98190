#include <future>
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "support/wall_clock.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

class Doctor : public Command {
 protected:
  /// With the restart guard on, and short.
  Finished guarded(Words words) const {
    words.insert(words.begin(), {REDLOCK_COMMAND, "--max-ttl", "400ms"});
    Words variables = environment();
    variables.emplace_back("REDLOCK_RESTART_GUARD=1");
    return run(words, variables);
  }

  Finished doctor(Words words = {}) const {
    words.insert(words.begin(), {"doctor", "--wait-ready", "60s"});
    return guarded(std::move(words));
  }
};

TEST_F(Doctor, CountsTheNodesThatMayFail) {
  EXPECT_TRUE(exited(doctor(), 0, "Locking is safe. 3 of 3 nodes can vote, and it takes 2: 1 more may fail."));
  EXPECT_EQ(nodes[0].count_lock_keys(), 0);
  nodes[0].kill();
  EXPECT_TRUE(exited(doctor(), 0, "0 more may fail"));
  const json diagnosis = json::parse(doctor({"--json"}).output);
  EXPECT_EQ(diagnosis["nodes"].at(0)["state"], "down");
  EXPECT_EQ(diagnosis["nodes"].at(1)["role"], "master");
  EXPECT_GT(diagnosis["nodes"].at(1)["latency_us"], 0);
}

TEST_F(Doctor, FailsForOneWrongPasswordThoughAQuorumVotes) {
  nodes[0].command({"CONFIG", "SET", "requirepass", "sesame"});
  const Finished finished = doctor();
  EXPECT_TRUE(exited(finished, 78, "password"));
  EXPECT_TRUE(contains(finished.output, "2 of 3 nodes can vote"));
}

TEST_F(Doctor, WantsTheGuardOrAnFsync) {
  EXPECT_TRUE(
      exited(run({REDLOCK_COMMAND, "doctor", "--nodes", nodes.address_list(), "--node-timeout", "60"}), 69, "guarded"));
  EXPECT_TRUE(exited(redlock({"doctor"}), 78, "Locking is UNSAFE"));
  on_all({"CONFIG", "SET", "appendonly", "yes"});
  EXPECT_TRUE(exited(redlock({"doctor"}), 78, "appendfsync always"));
  on_all({"CONFIG", "SET", "appendfsync", "always"});
  EXPECT_TRUE(exited(redlock({"doctor"}), 0, "aof-always"));
}

TEST_F(Doctor, NamesTheNodeWhoseClockIsOff) {
  const WallClock clock;
  clock.set_ahead(100s);
  const RedisServer fast({.environment = clock.environment()});
  const json diagnosis =
      json::parse(redlock({"doctor", "--json", "--nodes", nodes.address_list() + "," + fast.address()}).output);
  const json& node = diagnosis["nodes"].at(3);
  EXPECT_NEAR(node["clock_offset_us"].get<double>(), 100e6, 10e6);
  EXPECT_TRUE(contains(node["findings"].dump(), "a fence could go backwards"));
  EXPECT_FALSE(contains(diagnosis["nodes"].at(0)["findings"].dump(), "clock"));
}

TEST_F(Doctor, FindsWhatAnOperatorMustChange) {
  EXPECT_TRUE(exited(doctor({"--nodes", nodes.address_list() + ",unix://" + nodes[0].socket_path()}), 78, "duplicate"));
  nodes[0].command({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_TRUE(exited(doctor(), 78, "it is full (OOM"));
  nodes[0].command({"CONFIG", "SET", "maxmemory", "1gb"});
  nodes[0].command({"CONFIG", "SET", "maxmemory-policy", "allkeys-lru"});
  EXPECT_TRUE(exited(doctor(), 78, "may evict"));
  EXPECT_TRUE(exited(doctor({"--allow-eviction"}), 78, "UNSAFE"));
  nodes[0].command({"CONFIG", "SET", "maxmemory", "0"});
  nodes[0].command({"ACL", "SETUSER", "default", "resetchannels"});
  EXPECT_TRUE(exited(doctor(), 0, "allow +publish +subscribe"));
  nodes[0].command({"ACL", "SETUSER", "default", "-zmscore", "-del"});
  EXPECT_TRUE(exited(doctor(), 78, "allow +DEL +ZMSCORE"));
  nodes[1].command({"REPLICAOF", "127.0.0.1", std::to_string(nodes[2].port())});
  EXPECT_TRUE(exited(doctor(), 78, "it is a replica"));
}

TEST_F(Doctor, CallsAnFsyncThatPausesUnsafe) {
  on_all({"CONFIG", "SET", "appendonly", "yes"});
  on_all({"CONFIG", "SET", "appendfsync", "always"});
  nodes[1].command({"CONFIG", "SET", "no-appendfsync-on-rewrite", "yes"});

  const Finished shown = redlock({"doctor"});

  EXPECT_TRUE(exited(shown, 78, "Locking is UNSAFE"));
  EXPECT_TRUE(exited(shown, 78, nodes[1].address() + ": the restart guard is off, and it skips the fsync"));
}

TEST_F(Doctor, SaysWhatItCheckedAndWhatItCouldNot) {
  on_all({"CONFIG", "SET", "appendonly", "yes"});
  on_all({"CONFIG", "SET", "appendfsync", "always"});
  const Finished whole = redlock({"doctor"});
  EXPECT_TRUE(exited(whole, 0, "Checked: an fsync for every write, on 3 of 3 nodes."));
  EXPECT_FALSE(contains(whole.output, "Not checked"));
  const Finished with_guard = doctor();
  EXPECT_TRUE(exited(with_guard, 0, "Checked: the restart guard, on 3 of 3 nodes."));
  EXPECT_FALSE(contains(with_guard.output, "Not checked"));

  const RedisServer replica({.arguments = {"--replicaof", "127.0.0.1", std::to_string(nodes[0].port())}});
  ASSERT_TRUE(eventually([&] { return contains(nodes[0].command({"INFO"}).text, "connected_slaves:1"); }));
  nodes[1].command({"ACL", "SETUSER", "default", "-config"});
  nodes[2].kill();

  EXPECT_TRUE(exited(redlock({"doctor"}), 0, "Locking is safe as far as it could be checked."));
  const json diagnosis = json::parse(redlock({"doctor", "--json"}).output);
  const std::string unchecked = diagnosis["unchecked"].dump();
  EXPECT_TRUE(contains(unchecked, "fail over to a replica (" + nodes[0].address() + ")")) << unchecked;
  EXPECT_TRUE(contains(unchecked, "without CONFIG GET (" + nodes[1].address() + ")")) << unchecked;
  EXPECT_TRUE(contains(unchecked, "did not take the checks (" + nodes[2].address() + ")")) << unchecked;
  EXPECT_TRUE(contains(diagnosis["checked"].dump(), "an fsync for every write, on 1 of 3 nodes"));
}

TEST_F(Doctor, WarnsOfAMisspeltVariable) {
  const Finished shown = run({REDLOCK_COMMAND, "doctor", "--json", "--nodes", nodes.address_list(), "--max-ttl",
                              "400ms", "--wait-ready", "60s", "--node-timeout", "60s"},
                             {"REDLOCK_KEYPREFIX=a:"});
  EXPECT_EQ(shown.status, 0);
  const json finding = json::parse(shown.output)["findings"].at(0);
  EXPECT_EQ(finding["severity"], "warning");
  EXPECT_TRUE(
      contains(finding["message"].dump(), "REDLOCK_KEYPREFIX, so it is ignored. The nearest is REDLOCK_KEY_PREFIX"));
}

TEST_F(Doctor, RefusesASentinel) {
  const RedisServer sentinel({.arguments = {"--sentinel"}});
  EXPECT_TRUE(exited(doctor({"--nodes", nodes.address_list() + "," + sentinel.address()}), 78, "it is a Sentinel"));
}

TEST_F(Doctor, WaitAllFailsUnlessEveryNodeVotes) {
  nodes[0].kill();
  EXPECT_TRUE(exited(doctor(), 0));
  EXPECT_TRUE(exited(guarded({"doctor", "--wait-all", "100ms"}), 69, "not every node voted"));

  auto waiting = std::async(std::launch::async, [&] { return guarded({"doctor", "--wait-all", "60s"}); });
  const auto started = std::chrono::steady_clock::now();
  nodes[0].start();
  EXPECT_TRUE(exited(waiting.get(), 0, "3 of 3 nodes can vote"));
  EXPECT_GE(std::chrono::steady_clock::now() - started, 10s) << "a running client may still be guarding it";

  // A new process counts that node too, or it would have no quorum now.
  nodes[1].kill();
  EXPECT_TRUE(exited(guarded({"run", "-n", "job", "--", "true"}), 0));
  EXPECT_TRUE(exited(guarded({"doctor", "--wait-all", "1s", "--wait-ready", "1s"}), 64));
}

}  // namespace
}  // namespace redlock::support
