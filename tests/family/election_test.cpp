#include <unistd.h>

#include <array>
#include <atomic>

#include "family.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

using Elections = Family;

TEST_F(Elections, ResigningHandsOverToTheNextCandidate) {
  const Election election(client, "leader");
  EXPECT_FALSE(election.leader().value());
  auto first = election.campaign();
  ASSERT_TRUE(succeeded(first));
  Outcome<Term> outcome;
  Election(other, "leader").async_campaign(outcome.callback());
  ASSERT_TRUE(queued("leader", 1));
  EXPECT_TRUE(first->valid());
  EXPECT_FALSE(first->ended().stop_requested());

  EXPECT_TRUE(succeeded(first->resign()));
  EXPECT_TRUE(first->ended().stop_requested());
  EXPECT_FALSE(first->valid());
  auto second = outcome.get();
  ASSERT_TRUE(succeeded(second));
  EXPECT_GT(second->fence(), first->fence());

  Outcome<void> resigned;
  second->async_resign(resigned.callback());
  EXPECT_TRUE(succeeded(resigned.get()));
  EXPECT_TRUE(nothing_left());
}

TEST_F(Elections, AnyoneCanAskWhoLeadsDespiteAFrozenNode) {
  const auto term = Election(client, "leader").campaign();
  nodes[0].freeze();
  Outcome<std::optional<Leader>> outcome;
  Election(other, "leader").async_leader(outcome.callback());
  const std::optional<Leader> leader = outcome.get().value();
  ASSERT_TRUE(leader);
  EXPECT_EQ(leader->token, term->token());
  EXPECT_EQ(leader->pid, getpid());
  EXPECT_FALSE(leader->host.empty());
  EXPECT_FALSE(Election(other, "vacant").leader().value());
}

TEST_F(Elections, OnlyAQuorumMakesALeader) {
  const Election election(client, "leader");
  nodes[0].command({"SET", "leader", "theirs"});
  nodes[1].command({"SET", "leader", "theirs"});
  EXPECT_FALSE(election.leader().value());
  nodes[2].command({"SET", "leader", "theirs"});
  EXPECT_EQ(election.leader().value().value().token, "theirs");
  EXPECT_EQ(election.leader().value().value().pid, 0);

  const auto reading = client.acquire_shared("book");
  EXPECT_FALSE(Election(client, "book").leader().value());

  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].kill();
  }
  const auto unknown = election.leader();
  ASSERT_TRUE(failed_with(unknown, Errc::unavailable));
  EXPECT_EQ(unknown.error().nodes().size(), 5);
}

TEST_F(Elections, StopEndsTermsAndCampaignsButKeepsTheLockUntilTheLeaderLetsGo) {
  std::stop_source stop;
  const Election election(client, "leader", {.stop = stop.get_token()});
  const auto term = election.campaign();
  Outcome<Term> outcome;
  election.async_campaign(outcome.callback());
  stop.request_stop();
  EXPECT_TRUE(failed_with(outcome.get(), Errc::cancelled));
  EXPECT_TRUE(term->ended().stop_requested());
  EXPECT_FALSE(term->valid());
  EXPECT_TRUE(failed_with(Election(other, "leader", {.wait = 10ms}).campaign(), Errc::busy));
}

TEST_F(Elections, RunCampaignsAgainAfterALoss) {
  std::stop_source stop;
  std::vector<std::int64_t> fences;
  const auto result = Election(client, "leader", {.ttl = 2s, .stop = stop.get_token()}).run([&](Term& term) {
    fences.push_back(term.fence());
    if (fences.size() == 1) {
      EXPECT_TRUE(wipe_until(term.ended()));
    } else {
      stop.request_stop();
    }
  });
  EXPECT_TRUE(succeeded(result));
  ASSERT_EQ(fences.size(), 2);
  EXPECT_LT(fences[0], fences[1]);
  EXPECT_TRUE(nothing_left());
}

TEST_F(Elections, AsyncRunCampaignsAgainUntilTheClientCloses) {
  std::array<std::promise<Term>, 3> terms;
  Outcome<void> outcome;
  Election(client, "leader", {.ttl = 2s})
      .async_run([&terms, count = 0U](Term term) mutable { terms.at(count++).set_value(std::move(term)); },
                 outcome.callback());
  const Term lost = terms[0].get_future().get();
  on_every_node({"SET", "leader", "theirs"});
  ASSERT_TRUE(eventually([&] { return lost.ended().stop_requested(); }));
  on_every_node({"DEL", "leader"});
  const std::int64_t dropped = terms[1].get_future().get().fence();
  const Term last = terms[2].get_future().get();
  EXPECT_LT(lost.fence(), dropped);
  EXPECT_LT(dropped, last.fence());

  client.close();
  EXPECT_TRUE(failed_with(outcome.get(), Errc::closed));
  EXPECT_TRUE(last.ended().stop_requested());
}

TEST_F(Elections, RunsReportMisconfiguredNodesAndCampaignOn) {
  std::atomic<int> reports = 0;
  Options options = nodes.options();
  options.on_log = [&](LogLevel level, std::string_view line) {
    reports += level == LogLevel::error && line.find("failed, and goes on") != std::string_view::npos ? 1 : 0;
  };
  const Client candidate = open_ready(options);
  std::stop_source stop;
  std::atomic<int> terms = 0;
  const auto lead = [&](const Term& /*term*/) {
    if (++terms >= 2) {
      stop.request_stop();
    }
  };
  on_every_node({"ACL", "SETUSER", "default", "-evalsha"});

  auto blocking = on_another_thread([&] { return Election(candidate, "one", {.stop = stop.get_token()}).run(lead); });
  Outcome<void> outcome;
  Election(candidate, "two", {.stop = stop.get_token()}).async_run(lead, outcome.callback());
  EXPECT_TRUE(eventually([&] { return candidate.stats().acquire_failures[Errc::misconfigured] >= 4 && reports >= 2; }));
  EXPECT_EQ(reports, 2) << "each run logs it once";
  EXPECT_TRUE(failed_with(Election(other, "three", {.wait = 500ms}).run(lead), Errc::misconfigured));
  on_every_node({"ACL", "SETUSER", "default", "+evalsha"});

  EXPECT_TRUE(succeeded(blocking.get()));
  EXPECT_TRUE(succeeded(outcome.get()));
  EXPECT_GE(terms, 2);
}

TEST_F(Elections, ABadNameFailsEveryCall) {
  const Election election(client, "");
  EXPECT_TRUE(failed_with(election.campaign(), Errc::invalid_argument, "empty"));
  EXPECT_TRUE(failed_with(election.leader(), Errc::invalid_argument, "empty"));
  EXPECT_TRUE(failed_with(election.run([](Term&) { FAIL(); }), Errc::invalid_argument, "empty"));
}

}  // namespace
}  // namespace redlock::support
