// Version 1 of docs/format.md, spelled out by hand. Released clients write exactly this, so these literals never
// change.

#include <fnmatch.h>

#include <future>

#include "redlock/inspect.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

constexpr const char* token = "04f804d41e5eb183a511d110ff808f1e:web-3:7114:1798233703124";
constexpr const char* ticket = "1000000000000000:w:9c1f0b7e5a3d2c48:17";

class Version1 : public ::testing::Test {
 protected:
  Client open() const {
    Options options = nodes_.options();
    options.key_prefix = "app:";
    return open_ready(options);
  }

  RedisReply redis(const std::vector<std::string>& command) { return nodes_[0].command(command); }

  void write_ticket() {
    redis({"ZADD", "app:__redlock__:queue:app:order", "1000000000000000", ticket});
    redis({"SET", std::string("app:__redlock__:ticket:") + ticket, "1", "PX", "600000"});
  }

  Nodes nodes_{1};
  Client client_ = open();
};

bool matches(const std::string& text, const char* pattern) { return fnmatch(pattern, text.c_str(), 0) == 0; }

TEST_F(Version1, AStoredLockExcludesAndNamesItsOwner) {
  redis({"SET", "app:order", token, "PX", "600000"});
  EXPECT_TRUE(failed_with(client_.acquire("order"), Errc::busy));
  EXPECT_TRUE(failed_with(client_.acquire_shared("order"), Errc::busy));
  const auto report = inspect(client_, "order");
  ASSERT_TRUE(succeeded(report));
  ASSERT_TRUE(report->holders.at(0).owner);
  const Holder::Owner& owner = *report->holders[0].owner;
  EXPECT_EQ(owner.host, "web-3");
  EXPECT_EQ(owner.pid, 7114);
  EXPECT_EQ(owner.since.time_since_epoch(), 1798233703124ms);
}

TEST_F(Version1, AStoredReaderAdmitsReadersAndOutlastsThem) {
  redis({"SET", "app:order", "__redlock__:readers", "PX", "600000"});
  redis({"ZADD", "app:__redlock__:readers:app:order", "4000000000000", token});
  auto reader = client_.acquire_shared("order");
  ASSERT_TRUE(succeeded(reader));
  EXPECT_FALSE(redis({"ZSCORE", "app:__redlock__:readers:app:order", reader->token()}).is_nil());
  EXPECT_TRUE(succeeded(reader->release()));
  EXPECT_TRUE(failed_with(client_.acquire("order"), Errc::busy));
}

TEST_F(Version1, AStoredPermitTakesOnePlace) {
  redis({"SET", "app:__redlock__:permit:pool:0", token, "PX", "600000"});
  const auto permit = client_.acquire_permit("pool", 2);
  ASSERT_TRUE(succeeded(permit));
  EXPECT_EQ(redis({"GET", "app:__redlock__:permit:pool:1"}).text, permit->token());
  EXPECT_TRUE(failed_with(client_.acquire_permit("pool", 2), Errc::busy));
}

TEST_F(Version1, StoredFloorsHoldFencesUp) {
  redis({"ZADD", "app:__redlock__:floors", "5000000000000000", "", "6000000000000000", "app:order"});
  const auto listed = client_.acquire("order", {.fenced = true});
  const auto trimmed = client_.acquire("other", {.fenced = true});
  ASSERT_TRUE(succeeded(listed));
  ASSERT_TRUE(succeeded(trimmed));
  EXPECT_EQ(listed->fence(), 6000000000000001);
  EXPECT_EQ(trimmed->fence(), 5000000000000001);
  EXPECT_EQ(std::stod(redis({"ZSCORE", "app:__redlock__:floors", "app:other"}).text), 5000000000000001.0);
}

TEST_F(Version1, AStoredTicketIsNotifiedOnItsChannel) {
  auto lease = client_.acquire("order");
  ASSERT_TRUE(succeeded(lease));
  write_ticket();
  RedisClient listener = nodes_[0].connect();
  listener.command({"SUBSCRIBE", "app:__redlock__:wake:9c1f0b7e5a3d2c48"});
  ASSERT_TRUE(succeeded(lease->release()));
  EXPECT_EQ(listener.read().elements.at(2).text, ticket);
}

TEST_F(Version1, ItWritesTokensAndTicketsInThatForm) {
  auto lease = client_.acquire("order");
  ASSERT_TRUE(succeeded(lease));
  const std::string stored = redis({"GET", "app:order"}).text;
  EXPECT_EQ(stored.find_first_not_of("0123456789abcdef"), 32U);
  EXPECT_TRUE(matches(stored, ("*:*:" + std::to_string(getpid()) + ":?????????????").c_str())) << stored;

  write_ticket();
  auto waiter = std::async(std::launch::async, [&] { return client_.acquire("order", {.wait = forever}); });
  std::vector<RedisReply> queue;
  EXPECT_TRUE(eventually([&] {
    queue = redis({"ZRANGE", "app:__redlock__:queue:app:order", "0", "-1", "WITHSCORES"}).elements;
    return queue.size() == 4;
  }));
  const std::string written = queue.empty() ? "" : queue[queue.size() - 2].text;
  const bool alive = redis({"PTTL", "app:__redlock__:ticket:" + written}).integer > 0;
  client_.close();
  waiter.wait();

  ASSERT_EQ(queue.size(), 4U);
  EXPECT_EQ(queue[0].text, ticket);
  EXPECT_TRUE(matches(written, "????????????????:w:????????????????:[0-9]*")) << written;
  EXPECT_EQ(std::stod(queue[3].text), std::stod(written.substr(0, 16)));
  EXPECT_TRUE(alive);
}

}  // namespace
}  // namespace redlock::support
