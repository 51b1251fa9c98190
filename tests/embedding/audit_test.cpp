#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "redlock/redlock.hpp"
#include "redlock/testing.hpp"
#include "support/matchers.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using Kind = Event::Kind;
using Names = std::vector<std::string>;

class Audit : public ::testing::Test {
 protected:
  /// Those since the last call, which must be of these kinds.
  std::vector<Event> take(const std::vector<Kind>& expected) {
    nodes.advance(0ms);
    std::vector<Kind> kinds;
    std::erase_if(events, [](const Event& event) { return event.kind == Kind::node_changed; });
    std::ranges::transform(events, std::back_inserter(kinds), &Event::kind);
    EXPECT_EQ(kinds, expected);
    return std::exchange(events, {});
  }

  std::vector<Event> events;
  std::string log;
  testing::FakeNodes nodes;
  const Client client = nodes.open({.on_event = [this](const Event& event) { events.push_back(event); },
                                    .on_log = [this](LogLevel, std::string_view line) { log = line; }});
};

TEST_F(Audit, AGrantAndItsReleaseSayWhoHeldWhatAndWhen) {
  Lease lease = client.acquire_all({"b", "a"}, {.fenced = true, .context = "trace 7"}).value();
  nodes.advance(1500ms);
  ASSERT_TRUE(succeeded(lease.release()));
  const std::vector<Event> trail = take({Kind::acquired, Kind::released});
  for (const Event& event : trail) {
    EXPECT_EQ(event.name, "a");
    EXPECT_EQ(event.names, Names({"a", "b"}));
    EXPECT_EQ(event.token, lease.token());
    EXPECT_EQ(event.fence, lease.fence());
    EXPECT_EQ(event.lock_kind, LockKind::exclusive);
    EXPECT_EQ(event.context, "trace 7");
  }
  // A fence is the time of its attempt, and these clocks agree.
  EXPECT_EQ(trail.at(0).time.time_since_epoch() / 1ms, lease.fence().value() / 1000);
  EXPECT_EQ(trail.at(1).time - trail.at(0).time, 1500ms);
}

TEST_F(Audit, ARefusalHasTheContextAndNoToken) {
  const auto all = client.acquire_permits("pool", 2, 2);
  EXPECT_TRUE(failed_with(client.acquire_permit("pool", 2, {.context = "late"}), Errc::busy));
  const std::vector<Event> trail = take({Kind::acquired, Kind::acquire_failed});
  EXPECT_EQ(trail.at(0).permits, std::vector({0, 1}));
  EXPECT_EQ(trail.at(1).lock_kind, LockKind::permit);
  EXPECT_EQ(trail.at(1).context, "late");
  EXPECT_EQ(trail.at(1).token, "");
}

TEST_F(Audit, ALossHasTheContextAsItIsAndItsLogLineHasItAsText) {
  const std::string context = "x\n\x1b[2J\xff";
  const auto lease = client.acquire_shared("page", {.context = context});
  nodes.force_loss("page");
  const Event loss = take({Kind::acquired, Kind::lost}).at(1);
  EXPECT_EQ(loss.context, context);
  EXPECT_EQ(loss.token, lease->token());
  EXPECT_EQ(loss.lock_kind, LockKind::shared);
  EXPECT_TRUE(log.starts_with(R"(the lease on "page" (context "x\n\x1b[2J\xff") was lost)")) << log;
}

TEST_F(Audit, EachTokenOfAHandOverNamesTheOneBefore) {
  Lease first = client.acquire("order", {.fenced = true, .context = "giver"}).value();
  Lease second = client.adopt(first.detach().value(), {.context = "taker"}).value();
  const Lease third = second.downgrade().value();
  const std::vector<Event> trail =
      take({Kind::acquired, Kind::released, Kind::detached, Kind::acquired, Kind::released, Kind::acquired});
  EXPECT_EQ(trail.at(2).previous_token, first.token());
  EXPECT_EQ(trail.at(2).context, "giver");
  EXPECT_EQ(trail.at(3).previous_token, trail.at(2).token);
  EXPECT_EQ(trail.at(3).fence, first.fence());
  EXPECT_EQ(trail.at(5).previous_token, second.token());
  EXPECT_EQ(trail.at(5).token, third.token());
  EXPECT_EQ(trail.at(5).context, "taker");
  const Stats stats = client.stats();
  EXPECT_EQ(std::tuple(stats.acquired, stats.released, stats.held, stats.waiting), std::tuple(3, 2, 1, 0));
}

TEST_F(Audit, AHandleSaysHowLongItHoldsAndAFailedDetachSaysWhy) {
  const std::string handle = client.acquire("order", {.ttl = 10s}).value().detach().value();
  ASSERT_TRUE(succeeded(client.renew(handle, {.ttl = 20s})));
  const std::vector<Event> trail = take({Kind::acquired, Kind::released, Kind::detached, Kind::detached});
  EXPECT_EQ(trail.at(2).duration, 9898ms);
  EXPECT_EQ(trail.at(3).duration, 19'798ms);
  EXPECT_EQ(trail.at(3).token, trail.at(2).token);

  Lease lease = client.acquire("other").value();
  for (std::size_t node = 0; node < 3; ++node) {
    nodes.take_down(node);
  }
  EXPECT_TRUE(failed_with(lease.detach(), Errc::unavailable));
  EXPECT_EQ(take({Kind::acquired, Kind::released}).at(1).error.value().code(), Errc::unavailable);
  EXPECT_EQ(client.stats().release_failures[Errc::unavailable], 1);
}

}  // namespace
}  // namespace redlock::support
