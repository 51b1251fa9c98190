// What version 2 of docs/format.md adds, spelled out by hand. Released clients write exactly this, so these literals
// never change.

#include <unistd.h>

#include <array>
#include <sstream>

#include "redlock/inspect.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Version2 : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  Version2() { options.key_prefix = "app:"; }

  RedisReply redis(const Words& command) { return nodes[0].command(command); }

  Words members(const std::string& key) {
    Words words;
    for (const RedisReply& member : redis({"ZRANGE", key, "0", "-1"}).elements) {
      words.push_back(member.text);
    }
    return words;
  }

  long long score(const std::string& key, const std::string& member) {
    return std::stoll(redis({"ZSCORE", key, member}).text);
  }

  std::string run_id() {
    const std::string info = redis({"INFO", "server"}).text;
    return info.substr(info.find("run_id:") + 7, 40);
  }

  static Words fields(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  static long long now() { return std::chrono::system_clock::now().time_since_epoch() / 1ms; }

  /// Writes the records of a writer, a reader and a permit, and lists them as due long ago.
  void write_records(const std::string& numbers) {
    redis({"SET", "app:__redlock__:record:app:order", owner + numbers});
    redis({"ZADD", "app:__redlock__:record:app:page", "0", owner + numbers});
    redis({"SET", "app:__redlock__:record:app:__redlock__:permit:pool:0", owner + numbers});
    redis({"ZADD", "app:__redlock__:records", "1000", "app:order", "1000",
           "app:__redlock__:reader " + owner + " app:page", "1000", "app:__redlock__:permit:pool:0"});
  }

  NodeState state_under_stamp(const std::string& stamp) {
    redis({"SET", "app:__redlock__:stamp", stamp});
    options.restart_guard = true;
    const Client client = *Client::open(options);
    EXPECT_TRUE(eventually([&] { return client.stats().nodes.at(0).state != NodeState::connecting; }));
    return client.stats().nodes.at(0).state;
  }

  const std::string owner = "04f804d41e5eb183a511d110ff808f1e:web-3:7114:1798233703124";
  Nodes nodes{1};
  Options options{.nodes = nodes.addresses(), .node_timeout = 1h, .max_ttl = 1h, .restart_guard = false};
};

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

TEST_F(Version2, AStoredRecordEndsAtItsDeadlineOrAfterItsSpan) {
  const Client client = open_ready(options);
  for (const auto& [numbers, wait] : {std::pair{" 7 600000 1000", 0s}, {" 7 50 0", 60s}}) {
    SCOPED_TRACE(numbers);
    write_records(numbers);
    EXPECT_TRUE(succeeded(client.acquire("order", {.wait = wait}).value().release()));
    EXPECT_TRUE(succeeded(client.acquire("page", {.wait = wait}).value().release()));
    EXPECT_TRUE(succeeded(client.acquire_permit("pool", 1, {.wait = wait}).value().release()));
  }
  write_records(" 7 600000 0");
  EXPECT_TRUE(failed_with(client.acquire("order"), Errc::busy)) << "zero is no deadline";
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
  write_records(" 7 600000 1000");
  const Client client = open_ready(options);
  EXPECT_TRUE(succeeded(client.acquire("other")));
  EXPECT_TRUE(eventually([&] { return redis({"KEYS", "app:__redlock__:record*"}).elements.empty(); }));
}

TEST_F(Version2, ItWritesRecordsAndTheIndexInThatForm) {
  for (const Expiry expiry : {Expiry::confirmed, Expiry::watched}) {
    options.expiry = expiry;
    const Client client = open_ready(options);
    const auto expect_record = [&](Result<Lease> lease, const std::string& key, bool reader) {
      SCOPED_TRACE(key);
      const std::string record = "app:__redlock__:record:" + key;
      const std::string entry = reader ? "app:__redlock__:reader " + lease.value().token() + " " + key : key;
      for (const auto& [version, span] : {std::pair{"1", 1'800'000}, {"2", 3'600'000}}) {
        ASSERT_TRUE(span == 1'800'000 || lease->extend(1h));
        const long long due = score("app:__redlock__:records", entry);
        EXPECT_NEAR(static_cast<double>(due - now()), span, 300'000);
        const std::string text = lease->token() + " " + version + " " + std::to_string(span) + " " +
                                 std::to_string(expiry == Expiry::watched ? 0 : due);
        EXPECT_EQ(reader ? members(record) : Words{redis({"GET", record}).text}, Words{text});
        EXPECT_TRUE(!reader || score(record, text) == 0);
        EXPECT_EQ(redis({"PTTL", record}).integer, -1);
        EXPECT_EQ(members("app:__redlock__:records"), Words{entry});
      }
      EXPECT_TRUE(succeeded(lease->release()));
      EXPECT_EQ(redis({"EXISTS", record, "app:__redlock__:records"}).integer, 0);
    };
    expect_record(client.acquire("order", {.ttl = 30min}), "app:order", false);
    expect_record(client.acquire("fenced", {.ttl = 30min, .fenced = true}), "app:fenced", false);
    expect_record(client.acquire_shared("page", {.ttl = 30min}), "app:page", true);
    expect_record(client.acquire_permit("pool", 1, {.ttl = 30min}), "app:__redlock__:permit:pool:0", false);
  }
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
  const std::string lately = std::to_string(now());
  EXPECT_EQ(state_under_stamp(own + "1 1000 1000 1000 0"), NodeState::voting);
  EXPECT_EQ(state_under_stamp(own + "1 1000 " + lately + " 1000 0"), NodeState::guarded);
  EXPECT_EQ(state_under_stamp(own + "1 1000 1000 " + lately + " 0"), NodeState::guarded);
  EXPECT_EQ(state_under_stamp("12345 " + std::string(40, 'f') + ":0 1 1000 1000 1000 0"), NodeState::guarded);
  EXPECT_EQ(state_under_stamp("12345 " + run_id() + ":1 1 1000 1000 1000 0"), NodeState::guarded);
  options.expiry = Expiry::watched;
  EXPECT_EQ(state_under_stamp(own + "1 1000 1000 1000 0"), NodeState::guarded);
  EXPECT_EQ(state_under_stamp(own + "1 1000 1000 1000 7200000"), NodeState::voting);
}

TEST_F(Version2, ItWritesTheStampInThatForm) {
  redis({"FLUSHALL"});
  options.restart_guard = true;
  const long long start = now();
  const Client client = *Client::open(options);
  Words stamp;
  ASSERT_TRUE(eventually([&] {
    stamp = fields(redis({"GET", "app:__redlock__:stamp"}).text);
    return stamp.size() == 7 && stamp[3] != "0";
  }));
  EXPECT_GT(std::stoll(stamp[0]), 0);
  EXPECT_EQ(stamp[1], run_id() + ":0");
  EXPECT_EQ(stamp[2], "1");
  for (const std::string& date : {stamp[3], stamp[4], stamp[5]}) {
    EXPECT_NEAR(std::stod(date), static_cast<double>(start), 300'000);
  }
  EXPECT_LT(std::stoull(stamp[6]), 300'000);
  EXPECT_EQ(redis({"PTTL", "app:__redlock__:stamp"}).integer, -1);
}

TEST_F(Version2, AStoredNoteIsComparedAndItsHostNamed) {
  const std::string note = "2 60000 600000 classic " + run_id().substr(0, 12) + "=redis-1:6379,=redis-2:6379";
  const std::string expires = std::to_string(now() + 500'000);
  redis({"ZADD", "app:__redlock__:notes", expires, note});
  redis({"ZADD", "app:__redlock__:note:" + note, expires, "web-3"});
  const std::vector<Finding> findings = diagnose(open_ready(options)).value().findings;
  ASSERT_EQ(findings.size(), 1);
  for (const char* words : {"clients on web-3", "confirmed against classic", "3600000 ms against 60000 ms"}) {
    EXPECT_NE(findings[0].message.find(words), std::string::npos) << findings[0].message;
  }
}

TEST_F(Version2, ItWritesNotesInThatForm) {
  const Client client = open_ready(options);
  EXPECT_TRUE(succeeded(client.acquire("order")));
  ASSERT_TRUE(eventually([&] { return !members("app:__redlock__:notes").empty(); }));
  const std::string note = "2 3600000 3606000 confirmed " + run_id().substr(0, 12) + "=" + nodes[0].address();
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  for (const auto& [key, member] : {std::pair<std::string, std::string>{"app:__redlock__:notes", note},
                                    {"app:__redlock__:note:" + note, host.data()}}) {
    ASSERT_EQ(members(key), Words{member});
    EXPECT_NEAR(static_cast<double>(score(key, member) - now()), 3'606'000, 300'000);
    EXPECT_NEAR(static_cast<double>(redis({"PTTL", key}).integer), 3'606'000, 300'000);
  }
}

}  // namespace
}  // namespace redlock::support
