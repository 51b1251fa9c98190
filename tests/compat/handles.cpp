// One release detaches a lease, and the other renews, adopts or releases it.

#include "fleet.hpp"

namespace redlock::compat {
namespace {

class Handles : public Fleet {
 protected:
  bool no_record_is_left() {
    return on_every_node([&](const support::RedisServer& node) {
      return node.command({"KEYS", side_key("record:*")}).elements.empty();
    });
  }
};

TEST_P(Handles, ThoseOfEveryKindAreAdoptedOnceWithTheirFence) {
  for (const std::string kind : {"plain", "fenced", "several", "shared", "permit", "both-permits"}) {
    SCOPED_TRACE(kind);
    const std::string name = "order:" + kind;
    const std::string rival = kind == "shared" ? "plain" : kind;
    const Words detached = words_of(one.ask({"detach", kind, name}));
    ASSERT_EQ(detached.size(), 2U) << ::testing::PrintToString(detached);
    const std::string& handle = detached[0];
    EXPECT_TRUE(other.try_for(rival, name).busy());

    Caller adopter = other.try_for("adopted", handle);
    ASSERT_TRUE(adopter.granted());
    EXPECT_EQ(std::to_string(adopter.fence()), detached[1]);
    EXPECT_TRUE(one.try_for(rival, name).busy());
    EXPECT_EQ(one.run({"release", "--handle", handle}).status, 76);
    EXPECT_EQ(adopter.release(), "");
    EXPECT_TRUE(no_record_is_left());
  }
}

TEST_P(Handles, ThoseOfTheCommandAreRenewedByBothAndReleased) {
  const support::Finished acquired = one.run({"acquire", "-n", "--ttl", "30s", "--payload", "step-1", "order"});
  ASSERT_EQ(acquired.status, 0) << acquired.output;
  const std::string handle = words_of(acquired.output).at(0);
  std::int64_t ttl_seconds = 30;
  for (const Side* side : {&other, &one, &other}) {
    const std::int64_t before = std::exchange(ttl_seconds, ttl_seconds + 10);
    const support::Finished renewed = side->run({"renew", "--ttl", std::to_string(ttl_seconds), handle});
    ASSERT_EQ(renewed.status, 0) << renewed.output;
    EXPECT_GE(std::ranges::count_if(nodes,
                                    [&](const support::RedisServer& node) {
                                      return node.command({"PTTL", prefix + "order"}).integer > before * 1000;
                                    }),
              2);
  }
  allow_inspection();
  EXPECT_NE(other.run({"inspect", "order"}).output.find("step-1"), std::string::npos);
  EXPECT_EQ(other.run({"release", "--handle", handle}).status, 0);
  EXPECT_EQ(one.run({"renew", handle}).status, 76);
  EXPECT_TRUE(starts_at_once(one.job("order")));
}

INSTANTIATE_TEST_SUITE_P(Mixed, Handles, ::testing::ValuesIn(pairings(2)), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
