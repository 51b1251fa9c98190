// What `stats` and the hooks tell.

#include <algorithm>
#include <mutex>
#include <numeric>
#include <stdexcept>

#include "integration/scene.hpp"

namespace redlock::support {
namespace {

using Kind = Event::Kind;

std::uint64_t total(const Histogram& histogram) {
  return std::accumulate(histogram.counts.begin(), histogram.counts.end(), std::uint64_t{0});
}

// Declared before its client, so that it outlives the hooks.
class Listener {
 public:
  Options hooked(Options options) {
    options.on_event = [this](const Event& event) {
      const std::scoped_lock lock(mutex_);
      events_.push_back(event);
    };
    options.on_log = [this](LogLevel level, std::string_view line) {
      const std::scoped_lock lock(mutex_);
      lines_.emplace_back(level, line);
    };
    return options;
  }

  /// Waits for the first event of that kind.
  Event hears(Kind kind) {
    Event event;
    EXPECT_TRUE(eventually([&] {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find(events_, kind, &Event::kind);
      event = found == events_.end() ? event : *found;
      return found != events_.end();
    }));
    return event;
  }

  bool reads(LogLevel level, std::string_view words) {
    return eventually([&] {
      const std::scoped_lock lock(mutex_);
      return std::ranges::any_of(lines_,
                                 [&](const auto& line) { return line.first == level && contains(line.second, words); });
    });
  }

 private:
  std::mutex mutex_;
  std::vector<Event> events_;
  std::vector<std::pair<LogLevel, std::string>> lines_;
};

TEST(Counters, FollowEveryOutcome) {
  Nodes nodes(1);
  const Client client = nodes.open();
  Lease released = hold_everywhere(client, nodes, "released", {.auto_renew = false});
  Lease stolen = hold_everywhere(client, nodes, "stolen", {.auto_renew = false});
  const Lease kept = hold_everywhere(client, nodes, "kept", {.auto_renew = false});
  EXPECT_EQ(client.stats().held, 3);

  EXPECT_TRUE(failed_with(client.acquire("kept"), Errc::busy));
  EXPECT_TRUE(failed_with(client.acquire(""), Errc::invalid_argument));
  EXPECT_TRUE(succeeded(released.extend(60s)));
  EXPECT_TRUE(succeeded(released.release()));
  nodes[0].command({"SET", "stolen", "theirs"});
  EXPECT_TRUE(failed_with(stolen.extend(60s), Errc::lost));
  EXPECT_TRUE(failed_with(stolen.release(), Errc::lost));
  start_acquire(client, "kept", {.wait = forever});

  const Stats stats = client.stats();
  EXPECT_EQ(stats.acquired, 3);
  EXPECT_EQ(stats.acquire_failures, (decltype(stats.acquire_failures){{Errc::busy, 1}, {Errc::invalid_argument, 1}}));
  EXPECT_EQ(stats.contended, 1);
  EXPECT_EQ(stats.renewals, 1);
  EXPECT_EQ(stats.losses, (decltype(stats.losses){{LossReason::taken, 1}}));
  EXPECT_EQ(stats.released, 1);
  EXPECT_EQ(stats.release_failures, (decltype(stats.release_failures){{Errc::lost, 1}}));
  EXPECT_EQ(stats.held, 1);
  EXPECT_EQ(stats.waiting, 1);
  EXPECT_EQ(total(stats.wait_time), 5);
  EXPECT_EQ(total(stats.hold_time), 2);
  EXPECT_GT(stats.hold_time.sum, 0s);
}

TEST(Counters, DescribeEachNodeInTheOrderGiven) {
  Nodes nodes(3);
  Links links(nodes);
  links[2].delay(10ms);
  nodes[1].kill();
  const Client client = open_ready(options_for({nodes[0].address(), nodes[1].address(), links[2].address()}));

  const std::vector<NodeStatus> status = client.stats().nodes;
  ASSERT_EQ(status.size(), 3);
  EXPECT_EQ(status[0].node, nodes[0].address());
  EXPECT_EQ(status[0].state, NodeState::voting);
  EXPECT_EQ(status[0].reason, "");
  EXPECT_EQ(status[1].state, NodeState::down);
  EXPECT_TRUE(contains(status[1].reason, "refused"));
  EXPECT_GE(status[2].latency, 20ms);
}

TEST(Hooks, HearOfGrantsRefusalsAndReleases) {
  Nodes nodes(1);
  Listener listener;
  const Client client = open_ready(listener.hooked(nodes.options()));
  Lease lease = hold_everywhere(client, nodes, "order");
  EXPECT_TRUE(failed_with(client.acquire("order", {.wait = 50ms}), Errc::busy));
  EXPECT_TRUE(succeeded(lease.release()));

  EXPECT_EQ(listener.hears(Kind::node_changed).name, nodes[0].address());
  EXPECT_EQ(listener.hears(Kind::acquired).name, "order");
  const Event refusal = listener.hears(Kind::acquire_failed);
  EXPECT_EQ(refusal.error.value().code(), Errc::busy);
  EXPECT_GE(refusal.duration, 50ms);
  const Event release = listener.hears(Kind::released);
  EXPECT_FALSE(release.error);
  EXPECT_GE(release.duration, 50ms);
}

TEST(Hooks, TellAnOperatorOfAnOutageAndWhatItCost) {
  Nodes nodes(1);
  Listener listener;
  const Client client = open_ready(listener.hooked(nodes.options()));
  const Lease lease = hold_everywhere(client, nodes, "two\nlines", {.ttl = 1500ms});

  nodes[0].kill();

  EXPECT_TRUE(listener.reads(LogLevel::warning, nodes[0].address() + " is down"));
  EXPECT_EQ(listener.hears(Kind::renewal_failed).error.value().code(), Errc::unavailable);
  const Event loss = listener.hears(Kind::lost);
  EXPECT_EQ(loss.name, "two\nlines");
  EXPECT_EQ(loss.loss, LossReason::expired);
  EXPECT_TRUE(listener.reads(LogLevel::error, R"("two\nlines" was lost)"));
}

TEST(Hooks, ThatThrowAreReportedAndHarmNothing) {
  const Nodes nodes(1);
  Listener listener;
  Options options = listener.hooked(nodes.options());
  options.on_event = [](const Event&) { throw std::runtime_error("out of ink"); };
  const Client client = open_ready(options);

  EXPECT_TRUE(succeeded(start_acquire(client, "order").get()));
  EXPECT_TRUE(listener.reads(LogLevel::error, "out of ink"));
}

TEST(Hooks, ThatBlockDelayNeitherRenewalNorLoss) {
  const Nodes nodes(1);
  auto end_of_test = std::make_unique<std::promise<void>>();
  Options options = nodes.options();
  options.on_event = [end = end_of_test->get_future().share()](const Event&) { end.wait(); };
  const Client client = open_ready(options);
  const auto unblocks_before_the_client_ends = std::move(end_of_test);

  const Lease lease = hold_everywhere(client, nodes, "order", {.ttl = 1500ms, .max_hold = 2s});

  EXPECT_TRUE(is_told_of_loss(lease));
  EXPECT_EQ(client.stats().losses[LossReason::max_hold], 1);
}

}  // namespace
}  // namespace redlock::support
