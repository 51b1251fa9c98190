#include <unistd.h>

#include <future>
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "redlock/inspect.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

class Admin : public Command {
 protected:
  const Client client = nodes.open();
};

TEST_F(Admin, InspectShowsTheHolderAndTheWaiters) {
  EXPECT_TRUE(exited(redlock({"inspect", "job"}), 0, "job is free."));
  const auto lease = client.acquire("job", {.ttl = 60s});
  const auto waiter = start({"--shared"}, "true");
  ASSERT_TRUE(has_waiter() && is_on_all("job"));

  EXPECT_TRUE(exited(redlock({"inspect", "job"}), 0, lease->token()));
  const json lock = report({"inspect", "job"});
  EXPECT_EQ(lock["state"], "held");
  const json& holder = lock["holders"].at(0);
  EXPECT_EQ(holder["owner"]["pid"], getpid());
  EXPECT_EQ(holder["nodes"], 3);
  EXPECT_GT(holder["time_left_ms"], 30'000);
  EXPECT_EQ(lock["waiters"].size(), 1);
  EXPECT_EQ(lock["waiters"].at(0)["shared"], true);
  EXPECT_EQ(lock["nodes"].at(2)["holders"].at(0)["token"], lease->token());
}

TEST_F(Admin, ALockLastsAsLongAsAQuorumHasIt) {
  nodes[0].command({"SET", "job", "theirs", "EX", "900"});
  EXPECT_EQ(inspect(client, "job")->state, LockState::free);
  nodes[1].command({"SET", "job", "other", "EX", "900"});
  EXPECT_EQ(inspect(client, "job")->state, LockState::partial);
  nodes[2].command({"SET", "job", "theirs", "EX", "100"});
  const auto lock = inspect(client, "job");
  EXPECT_EQ(lock->state, LockState::held);
  EXPECT_LE(lock->holders.at(0).time_left, 100s);
  EXPECT_FALSE(lock->holders.at(0).owner);
}

TEST_F(Admin, AGuardedNodeDoesNotProveALockFree) {
  Options options = nodes.options();
  options.restart_guard = true;
  EXPECT_EQ(inspect(*Client::open(options), "job")->state, LockState::unknown);
}

TEST_F(Admin, WithoutAQuorumOnlyInspectReports) {
  nodes[0].kill();
  nodes[1].freeze();
  EXPECT_TRUE(exited(redlock({"inspect", "job", "--node-timeout", "1s"}), 69, "does not answer"));
  nodes[1].kill();
  EXPECT_TRUE(exited(redlock({"list"}), 69, "no quorum"));
  EXPECT_TRUE(exited(redlock({"release", "job", "--token", "x"}), 69, "no quorum"));
  EXPECT_TRUE(exited(redlock({"doctor"}), 69, "Locking is impossible"));
}

TEST_F(Admin, DataIsNeitherShownNorTouched) {
  on_all({"SET", "job", "secret"});
  const Finished shown = redlock({"inspect", "job"});
  EXPECT_TRUE(exited(shown, 0, "probably data"));
  EXPECT_FALSE(contains(shown.output, "secret"));
  EXPECT_EQ(report({"list"}), json::array());
  EXPECT_TRUE(exited(redlock({"release", "job", "--token", "secret"}), 76, "nothing was released"));
  EXPECT_TRUE(failed_with(release_token(client, "job", "secret", 1s), Errc::lost));
  EXPECT_EQ(nodes[0].command({"PTTL", "job"}).integer, -1);
}

TEST_F(Admin, NothingFromANodeActsOnATerminal) {
  const std::string nasty = "\x1b[2J\r\n\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xff";
  on_all({"SET", "-" + nasty, std::string(32, '0') + ":" + nasty + ":1:2", "EX", "100"});
  for (const Words& words : {Words{"list"}, {"list", "--json"}, {"inspect", "--", "-" + nasty}}) {
    const Finished shown = redlock(words);
    EXPECT_TRUE(exited(shown, 0, "held"));
    EXPECT_TRUE(is_printable(shown.output)) << shown.output;
  }
}

TEST_F(Admin, ListWalksEveryPageAndTakesPrefixesLiterally) {
  on_all({"EVAL", "for i = 1, 3000 do redis.call('SET', 'a[*]:order:' .. i, 't', 'EX', 900) end", "0"});
  on_all({"SET", "a*:order:1", "t", "EX", "900"});
  nodes[0].kill();
  EXPECT_EQ(report({"list", "--key-prefix", "a[*]:"}).size(), 3000);
  EXPECT_EQ(report({"list", "--key-prefix", "a[*]:", "order:299"}).size(), 11);
  EXPECT_EQ(report({"list", "a*"}).size(), 1);
  EXPECT_EQ(nodes[1].command({"INFO", "commandstats"}).text.find("cmdstat_keys"), std::string::npos);
}

TEST_F(Admin, ListShowsEveryKindAndNoSideKey) {
  const auto writer = client.acquire("a", {.fenced = true});
  const auto reader = client.acquire_shared("b");
  const auto second_reader = client.acquire_shared("b");
  const auto permit = client.acquire_permit("c:1", 5);
  on_all({"HSET", "d", "owner", "1"});
  on_all({"EXPIRE", "d", "100"});
  const json listed = report({"list"});
  std::string seen;
  for (const json& lock : listed) {
    for (const json& holder : lock["holders"]) {
      seen += lock["name"].get<std::string>() + "=" + holder["kind"].get<std::string>() + " ";
    }
  }
  EXPECT_EQ(seen, "a=exclusive b=shared b=shared c:1=permit d=exclusive ");
}

TEST_F(Admin, ReleaseNeedsTheTokenAndWakesTheWaiter) {
  on_all({"SET", "job", "dead", "EX", "900"});
  const auto waiter = start({}, "true");
  ASSERT_TRUE(is_on_all("__redlock__:queue:job"));
  EXPECT_TRUE(exited(redlock({"release", "job", "--token", "wrong"}), 76));
  EXPECT_TRUE(is_held());
  EXPECT_TRUE(exited(redlock({"release", "job", "--token", " dead\r\n"}), 0, "Released job"));
  EXPECT_EQ(waiter->wait(), 0);
  EXPECT_TRUE(contains(nodes[0].command({"INFO", "commandstats"}).text, "cmdstat_publish"));
}

TEST_F(Admin, ReleaseReportsInJson) {
  on_all({"SET", "job", "dead", "EX", "900"});
  EXPECT_EQ(report({"release", "job", "--token", "dead"}), (json{{"name", "job"}, {"released", true}}));
  EXPECT_FALSE(is_held());
}

TEST_F(Admin, ReleaseFreesOneReaderOrOnePermit) {
  const LockOptions idle{.ttl = 60s, .wait = 60s, .auto_renew = false};
  for (const bool shared : {true, false}) {
    const std::string name = shared ? "read" : "pool";
    const auto take = [&] { return shared ? client.acquire_shared(name, idle) : client.acquire_permit(name, 2, idle); };
    const auto gone = take();
    const auto staying = take();
    EXPECT_TRUE(succeeded(release_token(client, name, gone->token())));
    const auto lock = inspect(client, name);
    ASSERT_EQ(lock->holders.size(), 1);
    EXPECT_EQ(lock->holders[0].token, staying->token());
  }
}

TEST_F(Admin, CallbackFormsGiveTheSameResults) {
  on_all({"SET", "job", "dead", "EX", "900"});
  std::promise<std::string> seen;
  async_list_locks(client, "", [&](const Result<std::vector<LockReport>>& locks) {
    async_release_token(client, "job", locks->at(0).holders.at(0).token, {}, [&](const Result<void>& /*released*/) {
      async_diagnose(client, [&](const Result<Diagnosis>& diagnosis) {
        seen.set_value(to_string(inspect(client, "job")->state) + std::to_string(diagnosis->usable));
      });
    });
  });
  EXPECT_EQ(seen.get_future().get(), "free3");
  client.close();
  EXPECT_TRUE(failed_with(list_locks(client, ""), Errc::closed));
}

}  // namespace
}  // namespace redlock::support
