// What version 2 of docs/format.md adds, spelled out by hand. Release 0.2.0 writes exactly this, so these literals
// never change.

#include <array>

#include "redlock/inspect.hpp"
#include "stored_format.hpp"

namespace redlock::support {
namespace {

using Version2 = StoredFormat;

TEST_F(Version2, StoredRecordsExcludeAsTheirKeysWould) {
  write_records(" 7 600000 4000000000000");
  const Client client = open_ready(options);
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::busy, owner));
  EXPECT_TRUE(failed_with(client.acquire_shared("order"), Errc::busy, owner));
  EXPECT_TRUE(failed_with(client.acquire("page"), Errc::busy, owner));
  EXPECT_TRUE(succeeded(client.acquire_shared("page")));
  const auto permit = client.acquire_permit("pool", 2);
  ASSERT_TRUE(succeeded(permit));
  EXPECT_EQ(redis({"GET", "app:__redlock__:permit:pool:1"}).text, permit->token());
  EXPECT_TRUE(failed_with(client.acquire_permit("pool", 2), Errc::busy));
}

TEST_F(Version2, AStoredRecordEndsAfterItsSpanWhateverItsDeadline) {
  const Client client = open_ready(options);
  for (const char* numbers : {" 7 50 4000000000000", " 7 50 0"}) {
    SCOPED_TRACE(numbers);
    write_records(numbers);
    EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 60s}).value().release()));
    EXPECT_TRUE(succeeded(client.acquire("page", {.wait = 60s}).value().release()));
    EXPECT_TRUE(succeeded(client.acquire_permit("pool", 1, {.wait = 60s}).value().release()));
  }
  write_records(" 7 600000 1000");
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::busy));
}

TEST_F(Version2, AStoredPayloadIsShownAndAStoredHandleIsAdopted) {
  const char* const handle =
      "redlock1-32363a302036303030303020313739383233333730333132343538322035373a303466383034643431653565623"
      "13833613531316431313066663830386631653a7765622d333a373131343a31373938323333373033313234323a6869353a6"
      "f726465721a324026d276725d";
  redis({"SET", "app:order", owner, "PX", "600000"});
  redis({"SET", "app:__redlock__:record:app:order", owner + " 1 600000 0"});
  redis({"SET", "app:__redlock__:payload:" + owner, "hi", "PX", "600000"});
  const Client client = open_ready(options);
  EXPECT_EQ(inspect(client, "order").value().holders.at(0).payload, "hi");
  Lease lease = client.adopt(handle).value();
  EXPECT_EQ(lease.fence(), 1798233703124582);
  EXPECT_GT(lease.remaining(), 5min);
  EXPECT_EQ(redis({"GET", "app:__redlock__:payload:" + lease.token()}).text, "hi");
  EXPECT_TRUE(lease.detach().value().starts_with(std::string(handle, 60)));
}

TEST_F(Version2, AStoredTicketForSeveralPermitsKeepsThatMany) {
  const std::string stored = "1000000000000000:w:9c1f0b7e5a3d2c48:17*2";
  redis({"ZADD", "app:__redlock__:queue:app:__redlock__:permit:pool:", "1000000000000000", stored});
  redis({"SET", "app:__redlock__:ticket:*" + stored, "0", "PX", "600000"});
  const Client client = open_ready(options);
  const auto spare = client.acquire_permit("pool", 3);
  EXPECT_TRUE(succeeded(spare));
  EXPECT_TRUE(failed_with(client.acquire_permit("pool", 3), Errc::busy));
}

TEST_F(Version2, AStoredWatcherIsToldOfAGrant) {
  const std::string stored = "0000000000000000:w:9c1f0b7e5a3d2c48:17";
  redis({"ZADD", "app:__redlock__:watchers:app:order", "4000000000000", stored});
  redis({"SET", "app:__redlock__:watched", "1"});
  RedisClient follower = nodes[0].connect();
  follower.command({"SUBSCRIBE", "app:__redlock__:wake:9c1f0b7e5a3d2c48"});
  EXPECT_TRUE(succeeded(open_ready(options).acquire("order", {.fenced = true})));
  EXPECT_EQ(follower.read().elements.at(2).text, stored);
}

TEST_F(Version2, AStoredIndexIsSwept) {
  write_records(" 7 50 1000");
  const Client client = open_ready(options);
  EXPECT_TRUE(succeeded(client.acquire("other")));
  EXPECT_TRUE(eventually([&] { return redis({"KEYS", "app:__redlock__:record*"}).elements.empty(); }));
}

TEST_F(Version2, ClassicWritesNoRecordAndReadsNone) {
  options.expiry = Expiry::classic;
  const Client client = open_ready(options);
  const std::array leases{client.acquire("a"), client.acquire_shared("b"), client.acquire_permit("c", 1)};
  EXPECT_TRUE(leases[0] && leases[1] && leases[2]);
  EXPECT_TRUE(redis({"KEYS", "app:__redlock__:record*"}).elements.empty());
  write_records(" 7 600000 4000000000000");
  EXPECT_TRUE(succeeded(client.acquire("order")));
}

TEST_F(Version2, AStoredStampCountsOnlyOnItsOwnServer) {
  const std::string own = "12345 " + run_id() + ":0 ";
  EXPECT_EQ(state_under_stamp(own + "0 1000 1000 1000 7200000"), NodeState::voting);
  EXPECT_EQ(state_under_stamp(own + "0 1000 1000 1000 0"), NodeState::guarded) << "its dates were believed";
  EXPECT_EQ(state_under_stamp("12345 " + std::string(40, 'f') + ":0 1 1000 1000 1000 7200000"), NodeState::guarded);
  EXPECT_EQ(state_under_stamp("12345 " + run_id() + ":1 1 1000 1000 1000 7200000"), NodeState::guarded);
}

TEST_F(Version2, AStoredNoteIsComparedAndItsHostNamed) {
  const std::string note = "2 60000 600000 classic " + run_id().substr(0, 12) + "=redis-1:6379,=redis-2:6379";
  const std::string expires = std::to_string(now() + 599'000);
  redis({"ZADD", "app:__redlock__:notes", expires, note});
  redis({"ZADD", "app:__redlock__:note:" + note, expires, "web-3"});
  const std::vector<Finding> findings = diagnose(open_ready(options)).value().findings;
  ASSERT_EQ(findings.size(), 1);
  for (const char* words : {"clients on web-3", "watched against classic", "3600000 ms against 60000 ms"}) {
    EXPECT_NE(findings[0].message.find(words), std::string::npos) << findings[0].message;
  }
}

}  // namespace
}  // namespace redlock::support
