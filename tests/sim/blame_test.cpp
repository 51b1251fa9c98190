// What an error says of each node. Only one that is at fault may be blamed.

#include "sim/story.hpp"

namespace redlock::sim {
namespace {

class Blame : public Story {
 protected:
  static std::vector<std::string> answers_of(const Call& call) {
    std::vector<std::string> answers;
    for (const NodeAnswer& node : call.error.value().nodes()) {
      answers.push_back(node.answer);
    }
    return answers;
  }

  static bool says(const Call& call, std::string_view words) {
    return call.error.value().message().find(words) != std::string::npos;
  }
};

TEST_F(Blame, FallsOnASilentNodeOnlyOnceItHasHadAllItsTime) {
  Client& client = join();
  ASSERT_TRUE(finish(client.acquire(lock())).granted());
  world.run_for(10ms);
  world.freeze(4, 1h);

  const Call& early = finish(client.acquire(lock()));
  ASSERT_TRUE(early.failed_with(Errc::busy));
  EXPECT_EQ(answers_of(early)[0], "busy: held by another");
  EXPECT_EQ(answers_of(early)[4], "not waited for");

  world.run_for(495ms);
  EXPECT_EQ(answers_of(finish(client.acquire(lock())))[4], "no answer in time");
}

TEST_F(Blame, SparesASlowNodeWhenOthersLeaveNoQuorum) {
  Client& client = join();
  client.link(4).stall(100ms);
  Call& call = client.acquire(lock());
  for (const core::Node node : {0U, 1U, 2U}) {
    world.stop(node);
  }

  ASSERT_TRUE(finish(call).failed_with(Errc::unavailable));
  EXPECT_EQ(answers_of(call)[4], "ready to vote");
  EXPECT_TRUE(says(call, "2 of 5 nodes could vote"));
  EXPECT_FALSE(says(call, "n4")) << call.error->message();
}

TEST_F(Blame, NamesTheDefectOfANodeThatWasFoundMisconfiguredWhileItWasAsked) {
  Client& client = join();
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).set_replica(true);
  }
  // The health checks are on their way, and the claims behind them never arrive.
  ASSERT_TRUE(world.run_until([&] { return client.engine().awaited(4) != nullptr; }, 1min));
  world.run_for(1500us);
  for (core::Node node = 0; node < world.size(); ++node) {
    world.freeze(node, 1h);
  }
  const Call& call = finish(client.acquire(lock()));

  ASSERT_TRUE(call.failed_with(Errc::misconfigured));
  EXPECT_EQ(answers_of(call), std::vector<std::string>(5, "it is a replica: list independent masters only"));
  EXPECT_TRUE(says(call, "it is a replica")) << call.error->message();
}

TEST_F(Blame, APlainLockAsksWhyItWasRefusedAndAClaimIsToldAtOnce) {
  Client& client = join();
  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).data().set("a", "data");
  }
  Call& data = client.acquire(lock());
  EXPECT_EQ(time_to_finish(data), 4ms);
  EXPECT_TRUE(says(data, "probably data"));

  for (core::Node node = 0; node < world.size(); ++node) {
    world.server(node).data().del("a");
  }
  ASSERT_TRUE(finish(client.acquire(lock())).granted());
  for (const auto& [request, time] : {std::pair{lock(), 4ms}, {fenced_lock(), 4ms}, {claimed_lock(), 2ms}}) {
    Call& held = client.acquire(request);
    EXPECT_EQ(time_to_finish(held), time);
    EXPECT_TRUE(says(held, "It is held by host (pid 1) for another 3")) << held.error->message();
  }
}

TEST_F(Blame, OneStrayDataKeyDoesNotMakeAHeldNameData) {
  Client& client = join();
  occupy({1, 2, 3, 4}, 3s);
  world.server(0).data().set("a", "data");
  for (const core::Request& request : {lock(), claimed_lock()}) {
    EXPECT_TRUE(says(finish(client.acquire(request)), "Try again later"));
  }
}

TEST_F(Blame, StaysBusyIfTheQuestionAboutAKeyGetsNoAnswer) {
  Client& client = join();
  occupy({0, 1, 2, 3, 4}, 3s);
  client.link(4).stall(5ms);
  Call& call = client.acquire(lock());
  world.run_for(1500us);
  for (core::Node node = 0; node < world.size(); ++node) {
    world.freeze(node, 1h);
  }

  EXPECT_EQ(time_to_finish(call), 500ms - 1500us);
  ASSERT_TRUE(call.failed_with(Errc::busy));
  EXPECT_EQ(answers_of(call)[4], "not waited for");
}

}  // namespace
}  // namespace redlock::sim
