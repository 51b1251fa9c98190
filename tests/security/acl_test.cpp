#include <algorithm>
#include <array>
#include <future>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <sstream>

#include "../cli/command.hpp"
#include "redlock/inspect.hpp"
#include "redlock/redlock.hpp"
#include "support/outcome.hpp"
#include "support/partition_worker.hpp"
#include "support/wall_clock.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

/// The code blocks of the manual that start with ACL SETUSER, word by word.
std::vector<Words> documented_rules() {
  const std::string page = run({"cat", REDLOCK_SOURCE_DIR "/docs/operations.md"}).output;
  std::vector<Words> rules;
  for (std::size_t at = 0; (at = page.find("\nACL SETUSER", at + 1)) != std::string::npos;) {
    std::istringstream block(page.substr(at, page.find("```", at) - at));
    rules.emplace_back(std::istream_iterator<std::string>(block), std::istream_iterator<std::string>());
  }
  return rules;
}

/// A command that adds so many floors that the next fence trims them.
Words many_floors() {
  Words floors{"ZADD", "locks:__redlock__:floors"};
  for (int i = 0; i < 33'000; ++i) {
    floors.insert(floors.end(), {"1", std::to_string(i)});
  }
  return floors;
}

/// Nodes with the documented user. The restart guard is on.
class Acl : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(rules.size(), 2);
    on_all(rules[0]);
    on_all({"CONFIG", "RESETSTAT"});
    for (const std::string& address : nodes.addresses()) {
      options.nodes[0] += "redis://locker:@" + address + ",";
    }
  }

  void on_all(const Words& command) {
    for (const RedisServer& node : nodes) {
      const RedisReply reply = node.command(command);
      ASSERT_FALSE(reply.is_error()) << reply.text;
    }
  }

  void expect_exact_fit(const Words& rule) {
    std::string used;
    for (const RedisServer& node : nodes) {
      const RedisReply log = node.command({"ACL", "LOG"});
      EXPECT_TRUE(log.elements.empty()) << "refused: " << log.elements[0].elements.at(7).text;
      used += node.command({"INFO", "commandstats"}).text;
    }
    for (const std::string& word : rule) {
      if (word.starts_with('+')) {
        const std::string name = "cmdstat_" + word.substr(1, word.find('|') - 1);
        EXPECT_TRUE(contains(used, name + ":") || contains(used, name + "|")) << word << " was never needed";
      }
    }
  }

  Finished redlock(Words words) const {
    words.insert(words.begin(), {REDLOCK_COMMAND, "--nodes", options.nodes[0], "--key-prefix", "locks:", "--max-ttl",
                                 "3s", "--node-timeout", "60s", "--password-file", password_path});
    return run(words);
  }

  const std::vector<Words> rules = documented_rules();
  WallClock node_clock;
  Nodes nodes{3, {.environment = node_clock.environment(), .password = "for-the-default-user"}};
  TempDir dir;
  const std::string password_path = dir.write("password", "PASSWORD\n");
  Options options{.nodes = {""},
                  .key_prefix = "locks:",
                  .node_timeout = 60s,
                  .max_ttl = 3s,
                  .credentials = password_file(password_path)};
};

TEST_F(Acl, HoldAtLeastLeavesNoRecordUnderTheDocumentedRule) {
  EXPECT_TRUE(exited(redlock({"run", "-w", "60s", "--hold-at-least", "3s", "job", "--", "true"}), 0));
  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(node.command({"KEYS", "locks:__redlock__:record*"}).elements.empty());
    EXPECT_TRUE(node.command({"ACL", "LOG"}).elements.empty());
  }
}

TEST_F(Acl, AReleaseGrantsAWaiterAndABurstLeavesNothingUnderTheDocumentedRule) {
  const Client client = open_ready(options);
  const Client rival = open_ready(options);
  // A claim stands for only a moment, which a busy machine can miss. Only the notice of a grant has a token.
  EXPECT_TRUE(eventually([&] {
    Lease lease = client.acquire("one", {.ttl = 3s, .wait = 60s}).value();
    Outcome<Lease> next;
    rival.async_acquire("one", {.ttl = 3s, .wait = 60s, .fenced = true}, next.callback());
    const std::string queue = "locks:__redlock__:queue:locks:one";
    EXPECT_TRUE(eventually([&] { return nodes[0].command({"EXISTS", queue}).integer == 1; }));
    RedisClient monitor = nodes[0].connect();
    monitor.command({"PSUBSCRIBE", "locks:__redlock__:wake:[0-9a-f]???????????????"});
    EXPECT_TRUE(succeeded(lease.release()));
    const std::string token = next.get().value().token();
    nodes[0].command({"PUBLISH", "locks:__redlock__:wake:0000000000000000", "the end"});
    return contains(monitor.read().elements.at(3).text, token);
  }));

  std::array<Outcome<Lease>, 300> calls;
  for (std::size_t at = 0; at < calls.size(); ++at) {
    client.async_acquire(std::to_string(at % 200), {.ttl = 3s, .fenced = true}, calls.at(at).callback());
  }
  std::ranges::for_each(calls, [](Outcome<Lease>& call) { std::ignore = call.get(); });
  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(eventually([&] { return node.command({"KEYS", "locks:__redlock__:batch*"}).elements.empty(); }));
    EXPECT_TRUE(node.command({"ACL", "LOG"}).elements.empty());
  }
}

TEST_F(Acl, EveryLockWorksUnderTheDocumentedRule) {
  on_all(many_floors());
  on_all({"CONFIG", "RESETSTAT"});
  const Client client = open_ready(options);
  const Client rival = open_ready(options);
  const LockOptions patient{.wait = 60s, .payload = "here", .outage_wait = 60s};

  const std::vector<std::function<Result<Lease>(const Client&)>> kinds{
      [&](const Client& who) { return who.acquire("one", {.wait = 60s, .fenced = true}); },
      [&](const Client& who) { return who.acquire_all({"a", "b"}, patient); },
      [&](const Client& who) { return who.acquire_permits("pool", 2, 2, patient); },
      [&](const Client& who) {
        return &who == &client ? who.acquire_shared("rw", patient) : who.acquire("rw", patient);
      }};
  for (const auto& take : kinds) {
    auto lease = take(client);
    ASSERT_TRUE(succeeded(lease));
    const std::uint64_t renewals = client.stats().renewals;
    auto next = std::async(std::launch::async, take, std::cref(rival));
    EXPECT_TRUE(eventually([&] { return client.stats().renewals > renewals; }));
    EXPECT_TRUE(succeeded(lease->extend(3s)));
    EXPECT_TRUE(succeeded(lease->release()));
    EXPECT_TRUE(succeeded(next.get()));
  }
  EXPECT_TRUE(succeeded(client.acquire("plain")));

  RecursiveMutex recursive(client, "recursive");
  SharedMutex shared(client, "shared");
  const std::scoped_lock writing(recursive);
  const std::shared_lock reading(shared);
  const Election election(client, "leader");
  const auto term = election.campaign();
  EXPECT_EQ(election.leader().value().value().token, term.value().token());
  std::stop_source stop;
  EXPECT_TRUE(succeeded(
      Election(rival, "leader", {.stop = stop.get_token()}).watch([&](const auto&) { stop.request_stop(); })));
  const PartitionWorker first(client, "symbols", 2, {.payload = "here"});
  const PartitionWorker second(rival, "symbols", 2);
  EXPECT_TRUE(eventually([&] { return first.size() == 1 && second.size() == 1; }));
  EXPECT_TRUE(succeeded(Partitions(rival, "symbols", 2).owners()));
  const std::string handle = client.acquire("handed", patient).value().detach().value();
  EXPECT_TRUE(succeeded(rival.renew(handle)));
  EXPECT_TRUE(succeeded(rival.adopt(handle).value().downgrade()));
  expect_exact_fit(rules[0]);
}

class AclInMode : public Acl, public ::testing::WithParamInterface<std::string> {
 protected:
  /// The mishap takes a lease's keys, and a waiter must still be kept out while that lease is valid.
  void expect_to_outlast(const std::function<void()>& mishap) const {
    const Client client = open_ready(options);
    const Client rival = open_ready(options);
    const auto lease = client.acquire("job", {.wait = 60s, .auto_renew = false});
    ASSERT_TRUE(succeeded(lease));
    mishap();
    EXPECT_TRUE(succeeded(rival.acquire("job", {.wait = 60s})));
    EXPECT_FALSE(lease->valid());
  }
};

TEST_P(AclInMode, TheWholeGuaranteeHoldsUnderTheDocumentedRule) {
  options.expiry = parse_expiry(GetParam()).value();
  options.max_ttl = 500ms;
  expect_to_outlast([&] { on_all({"FLUSHALL"}); });
  if (options.expiry != Expiry::classic) {
    expect_to_outlast([&] { node_clock.set_ahead(1h); });
  }

  const Client dead = open_ready(options);
  const std::array leases{dead.acquire("dead", {.wait = 60s}), dead.acquire_shared("dead reader", {.wait = 60s}),
                          dead.acquire_permit("dead pool", 2, {.wait = 60s})};
  ASSERT_TRUE(leases[0] && leases[1] && leases[2]);
  dead.close();
  const Client live = open_ready(options);
  EXPECT_TRUE(succeeded(live.acquire("live", {.wait = 60s})));
  for (const RedisServer& node : nodes) {
    EXPECT_TRUE(eventually([&] { return node.command({"KEYS", "locks:__redlock__:record*"}).elements.empty(); }));
  }

  options.max_ttl = 400ms;
  const Client odd = open_ready(options);
  EXPECT_TRUE(succeeded(odd.acquire("odd", {.wait = 60s})));
  EXPECT_TRUE(eventually([&] { return live.stats().disagreements > 0 && odd.stats().disagreements > 0; }));
  expect_exact_fit({});
}

INSTANTIATE_TEST_SUITE_P(Each, AclInMode, ::testing::Values("classic", "confirmed", "watched"));

TEST_F(Acl, TheCommandWorksUnderTheDocumentedRules) {
  EXPECT_TRUE(exited(redlock({"list"}), 78, "check the user's ACL"));
  on_all(rules[1]);
  on_all({"ACL", "LOG", "RESET"});
  on_all({"SET", "private", "data", "EX", "900"});
  on_all({"SET", "locks:stuck", "dead", "EX", "900"});
  const Finished doctor = redlock({"doctor", "--wait-ready", "60s"});
  EXPECT_TRUE(exited(doctor, 0, "1 more may fail"));
  EXPECT_FALSE(contains(doctor.output, "allow"));
  EXPECT_TRUE(exited(redlock({"inspect", "stuck"}), 0, "is held"));
  EXPECT_TRUE(exited(redlock({"list"}), 0, "stuck"));
  EXPECT_TRUE(exited(redlock({"release", "stuck", "--token", "dead"}), 0));
  EXPECT_TRUE(exited(redlock({"run", "--hold-at-least", "2s", "job", "--", "true"}), 0));
  EXPECT_TRUE(exited(redlock({"raise-fences", "5"}), 0));
  expect_exact_fit(rules[1]);
}

TEST_F(Acl, ANameOutsideThePatternIsMisconfigured) {
  options.key_prefix = "other:";
  // The guard cannot stamp the nodes, so the client knows before its first acquire.
  EXPECT_TRUE(failed_with(Client::open(options)->wait_ready(60s), Errc::misconfigured, "check the user's ACL"));
  on_all({"ACL", "SETUSER", "locker", "~other:__redlock__:*"});
  EXPECT_TRUE(failed_with(open_ready(options).acquire("job"), Errc::misconfigured, "NOPERM"));
}

TEST_F(Acl, APatternWithoutTheSideKeysFailsBeforeItLocks) {
  on_all({"ACL", "SETUSER", "locker", "resetkeys", "~app:*"});
  options.key_prefix = "";
  for (const Expiry expiry : {Expiry::classic, Expiry::confirmed}) {
    for (const bool guard : {true, false}) {
      options.expiry = expiry;
      options.restart_guard = guard;
      const Result<Lease> refused = Client::open(options)->acquire("app:1");
      ASSERT_TRUE(failed_with(refused, Errc::misconfigured, "the side keys ~__redlock__:*"));
      EXPECT_TRUE(contains(refused.error().message(), "make that the key_prefix"));
    }
  }
  EXPECT_EQ(nodes.count_key("app:1"), 0);

  options.key_prefix = "app:";
  EXPECT_TRUE(succeeded(open_ready(options).acquire("1", {.wait = 60s}).value().release()));
}

// The first failure of a tour through every kind of lock.
Result<void> use_every_command(const Options& options) {
  const Client client = Client::open(options).value();
  Result<void> outcome = client.wait_ready(60s);
  const auto use = [&](Result<Lease> lease) {
    outcome = outcome.and_then([&] { return lease.and_then([](Lease& held) { return held.extend(3s); }); });
    if (const Result<Lease> behind = client.acquire("one", {.wait = 1ms});
        outcome && !behind && behind.error().code() != Errc::busy) {
      outcome = tl::unexpected(behind.error());
    }
    outcome = outcome.and_then([&] { return lease->release(); });
  };
  use(client.acquire("one"));
  use(client.acquire("fenced", {.fenced = true}));
  use(client.acquire_shared("read"));
  use(client.acquire_permit("pool", 2));
  return outcome;
}

TEST_F(Acl, EachMissingRightIsNamed) {
  on_all(rules[1]);
  options.nodes = {"redis://locker:@" + nodes[0].address()};
  options.max_ttl = 60s;
  options.restart_guard = false;
  const Words floors = many_floors();
  const std::set<std::string> optional{"+info", "+subscribe", "+publish", "+eval", "+scan", "+zremrangebyscore"};
  Words rights = rules[0];
  rights.insert(rights.end(), rules[1].begin(), rules[1].end());
  std::erase_if(rights, [](const std::string& word) { return !word.starts_with('+'); });

  for (const std::string& right : rights) {
    SCOPED_TRACE(right);
    nodes[0].restart();
    for (const Words& command :
         {rules[0], rules[1], floors, {"ACL", "SETUSER", "locker", "-" + right.substr(1, right.find('|') - 1)}}) {
      ASSERT_FALSE(nodes[0].command(command).is_error());
    }

    const Result<void> used = use_every_command(options);
    EXPECT_TRUE(optional.contains(right) ? succeeded(used) : failed_with(used, Errc::misconfigured, "user's ACL"));
    std::string said;
    const Diagnosis diagnosis = diagnose(Client::open(options).value()).value();
    for (const Finding& finding : diagnosis.nodes.at(0).findings) {
      said += finding.message + " ";
    }
    std::ranges::transform(said, said.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    EXPECT_TRUE(contains(said, right + " ")) << said;
  }
}

TEST_F(Acl, ThePasswordRotatesUnderALease) {
  options.restart_guard = false;
  options.max_ttl = 60s;
  auto lease = open_ready(options).acquire("job");
  on_all({"ACL", "SETUSER", "locker", ">next"});
  dir.write("password", "\xEF\xBB\xBFnext \r\n");
  on_all({"ACL", "SETUSER", "locker", "<PASSWORD"});
  on_all({"CLIENT", "KILL", "USER", "locker"});
  EXPECT_TRUE(eventually([&] { return lease->extend(60s).has_value(); }));
  expect_exact_fit({});
}

TEST_F(Acl, AClientRecoversOnceItsPasswordIsRight) {
  dir.write("password", "stale");
  const Client client = *Client::open(options);
  EXPECT_TRUE(failed_with(client.acquire("job"), Errc::misconfigured, "WRONGPASS"));
  dir.write("password", "");
  EXPECT_TRUE(eventually([&] { return failed_with(client.acquire("job"), Errc::misconfigured, password_path); }));
  dir.write("password", "PASSWORD");
  EXPECT_TRUE(eventually([&] { return client.acquire("job").has_value(); }));
}

TEST_F(Acl, NoMessageHoldsAPassword) {
  const RedisServer open_server;
  const RedisServer without_auth({.arguments = {"--rename-command", "AUTH", ""}});
  const std::string node = nodes[0].address();
  for (const std::string& address :
       {"redis://locker:hunter2@" + node, "redis://:hunter2@" + open_server.address(),
        "redis://:hunter2@" + without_auth.address(), "redis://hunter2@" + node, "http://:hunter2@" + node,
        "redis://:hunter2@" + node + "/x", "redis://:a/hunter2@" + node, "redis://:a@hunter2@" + node,
        "redis://:a,hunter2@" + node, "redis://:hunter2,a@" + node, "redis://" + node + "?password=hunter2"}) {
    for (const Words& action : {Words{"doctor", "--json"}, {"run", "-n", "job", "--", "true"}}) {
      Words words{REDLOCK_COMMAND, "--nodes", address};
      words.insert(words.end(), action.begin(), action.end());
      const Finished finished = run(words);
      EXPECT_NE(finished.status, 0) << address;
      EXPECT_FALSE(contains(finished.output, "hunter2")) << finished.output;
    }
  }
}

}  // namespace
}  // namespace redlock::support
