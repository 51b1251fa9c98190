#include "support/proxy.hpp"

#include <gtest/gtest.h>

#include "support/eventually.hpp"
#include "support/redis_server.hpp"

namespace redlock::support {
namespace {

TEST(Proxy, AbandonsOnlyTheConnectionsThatHaveSubscribed) {
  const RedisServer server;
  Proxy proxy(server.port());
  RedisClient plain("127.0.0.1", proxy.port());
  const auto subscribers = [&](const std::string& channel) {
    return plain.command({"PUBSUB", "NUMSUB", channel}).elements.at(1).integer;
  };
  {
    RedisClient early("127.0.0.1", proxy.port());
    early.command({"SUBSCRIBE", "early"});
    ASSERT_EQ(subscribers("early"), 1);
    proxy.abandon_subscriptions();
  }
  RedisClient("127.0.0.1", proxy.port()).command({"SUBSCRIBE", "late"});

  // The server hears of the later close, and never of the earlier one.
  ASSERT_TRUE(eventually([&] { return subscribers("late") == 0; }));
  EXPECT_EQ(subscribers("early"), 1);
}

}  // namespace
}  // namespace redlock::support
