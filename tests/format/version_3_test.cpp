// What version 3 of docs/format.md adds, and all that it writes otherwise than version 2, spelled out by hand.

#include <unistd.h>

#include <array>
#include <stop_token>

#include "stored_format.hpp"
#include "support/outcome.hpp"
#include "support/partition_worker.hpp"

namespace redlock::support {
namespace {

using Version3 = StoredFormat;

TEST_F(Version3, ItWritesRecordsAndTheIndexInThatForm) {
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
        EXPECT_NEAR(static_cast<double>(due - now()), span * 0.38, 300'000);
        const std::string text = lease->token() + " " + version + " " + std::to_string(span) + " 0";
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

TEST_F(Version3, ItListsTheRecordsOfALargeBatchInThatForm) {
  // The end of the handshake lets all the calls go at once.
  nodes[0].freeze();
  const Client client = *Client::open(options);
  std::array<Outcome<Lease>, 8> calls;
  for (std::size_t at = 0; at < calls.size(); ++at) {
    client.async_acquire(std::to_string(at), {.ttl = 30min}, calls.at(at).callback());
  }
  ASSERT_EQ(client.stats().waiting, calls.size());
  nodes[0].thaw();
  const Lease lease = calls.back().get().value();

  const Words ids = members("app:__redlock__:batches");
  ASSERT_EQ(ids.size(), 1);
  EXPECT_EQ(ids[0].size(), 16);
  const long long due_and_count = score("app:__redlock__:batches", ids[0]);
  const long long due = due_and_count / 1000;
  EXPECT_NEAR(static_cast<double>(due - now()), 1'800'000 * 0.38, 300'000);
  EXPECT_EQ(due_and_count % 1000, 8);
  EXPECT_EQ(redis({"GET", "app:__redlock__:batch:" + ids[0]}).text,
            "5:app:05:app:15:app:25:app:35:app:45:app:55:app:65:app:7");
  EXPECT_EQ(redis({"GET", "app:__redlock__:record:app:7"}).text, lease.token() + " 1 1800000 0 0 " + ids[0]);
  EXPECT_EQ(redis({"EXISTS", "app:__redlock__:records"}).integer, 0);
}

TEST_F(Version3, ADeadHoldersBatchIsReadAndSwept) {
  const std::string id = "9c1f0b7e5a3d2c48";
  redis({"SET", "app:__redlock__:record:app:order", owner + " 1 100 0 0 " + id});
  redis({"SET", "app:__redlock__:batch:" + id, "8:app:gone9:app:order"});
  redis({"ZADD", "app:__redlock__:batches", "1000002", id});
  const Client client = open_ready(options);
  EXPECT_TRUE(eventually([&] {
    return redis({"KEYS", "app:__redlock__:record*"}).elements.size() +
               redis({"KEYS", "app:__redlock__:batch*"}).elements.size() ==
           0;
  }));
}

TEST_F(Version3, AReleaseGrantsAStandingClaimOfThatForm) {
  const Client client = open_ready(options);
  Lease lease = client.acquire("order").value();
  const std::string next_ticket = "1798233703124582:w:9c1f0b7e5a3d2c48:17";
  redis({"SET", "app:__redlock__:stamp", "7315 run:0 1 0 0 0 86000"});
  redis({"ZADD", "app:__redlock__:checks", "12", "*", "9", "9c1f0b7e5a3d2c48"});
  redis({"ZADD", "app:__redlock__:floors", "2000", "app:order"});
  redis({"ZADD", "app:__redlock__:queue:app:order", "1798233703124582", next_ticket});
  redis({"SET", "app:__redlock__:standing:" + next_ticket,
         "600000 1000 9798233703124 " + owner + " 3 600000 0 a payload"});
  RedisClient waiter = nodes[0].connect();
  waiter.command({"SUBSCRIBE", "app:__redlock__:wake:9c1f0b7e5a3d2c48"});

  ASSERT_TRUE(succeeded(lease.release()));
  EXPECT_EQ(waiter.read().elements.at(2).text, next_ticket + " " + owner + " 3 2001 7315 12 9");
  EXPECT_EQ(redis({"GET", "app:order"}).text, owner);
  EXPECT_EQ(redis({"GET", "app:__redlock__:record:app:order"}).text, owner + " 3 600000 0");
  EXPECT_EQ(redis({"GET", "app:__redlock__:payload:" + owner}).text, "a payload");
  EXPECT_EQ(score("app:__redlock__:records", "app:order"), 9798233703124);
  EXPECT_EQ(score("app:__redlock__:floors", "app:order"), 2001);
}

TEST_F(Version3, ARecordsWatchedTimeIsReadAndAddedTo) {
  const Client client = open_ready(options);
  write_records(" 7 600000 0 606000");
  EXPECT_TRUE(succeeded(client.acquire("order", {.wait = 60s}).value().release()));
  EXPECT_TRUE(succeeded(client.acquire("page", {.wait = 60s}).value().release()));

  redis({"SET", "app:__redlock__:record:app:other", owner + " 7 600000 1000 5000"});
  EXPECT_TRUE(failed_with(client.acquire("other", {.wait = 20ms}), Errc::busy));
  client.close();
  const Words record = fields(redis({"GET", "app:__redlock__:record:app:other"}).text);
  ASSERT_EQ(record.size(), 5);
  EXPECT_EQ(Words(record.begin(), record.begin() + 4), (Words{owner, "7", "600000", "1000"}));
  EXPECT_GT(std::stoll(record[4]), 5000);
}

TEST_F(Version3, ItWritesTheStampAndTheCountOfChecksInThatForm) {
  redis({"SWAPDB", "1", "2"});
  options.restart_guard = true;
  const Client client = *Client::open(options);
  Words stamp;
  ASSERT_TRUE(eventually([&] {
    stamp = fields(redis({"GET", "app:__redlock__:stamp"}).text);
    return stamp.size() == 7 && stamp[6] != "0";
  }));
  EXPECT_GT(std::stoll(stamp[0]), 0);
  EXPECT_EQ(Words(stamp.begin() + 1, stamp.begin() + 6), (Words{run_id() + ":1", "1", "0", "0", "0"}));
  EXPECT_LT(std::stoull(stamp[6]), 300'000);

  client.close();
  const Words checks = members("app:__redlock__:checks");
  ASSERT_EQ(checks.size(), 2);
  EXPECT_EQ(checks[0], "*");
  EXPECT_EQ(checks[1].size(), 16);
  EXPECT_GE(score("app:__redlock__:checks", checks[1]), 3);
  for (const char* key : {"app:__redlock__:stamp", "app:__redlock__:checks"}) {
    EXPECT_EQ(redis({"PTTL", key}).integer, -1);
  }
}

TEST_F(Version3, ItAnnouncesAShortTtlInThatForm) {
  RedisClient follower = nodes[0].connect();
  follower.command({"SUBSCRIBE", "app:__redlock__:wake:all"});
  const auto lease = open_ready(options).acquire("order", {.ttl = 15s});
  EXPECT_EQ(follower.read().elements.at(2).text, "pace");
  EXPECT_EQ(redis({"GET", "app:__redlock__:pace"}).text, "15000");
  EXPECT_GT(redis({"PTTL", "app:__redlock__:pace"}).integer, 0);
}

TEST_F(Version3, ItWritesNotesInThatForm) {
  const Client client = open_ready(options);
  EXPECT_TRUE(succeeded(client.acquire("order")));
  ASSERT_TRUE(eventually([&] { return !members("app:__redlock__:notes").empty(); }));
  const std::string note =
      "3 3600000 3606000 watched " + run_id().substr(0, 12) + "=" + nodes[0].address() + " unguarded";
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  for (const auto& [key, member] : {std::pair<std::string, std::string>{"app:__redlock__:notes", note},
                                    {"app:__redlock__:note:" + note, host.data()}}) {
    ASSERT_EQ(members(key), Words{member});
    EXPECT_NEAR(static_cast<double>(score(key, member) - now()), 3'606'000, 300'000);
    EXPECT_NEAR(static_cast<double>(redis({"PTTL", key}).integer), 3'606'000, 300'000);
  }
}

TEST_F(Version3, ItWritesTheLifeOfATicketAndTheHintsOfWaitersInThatForm) {
  const Client client = open_ready(options);
  const Lease lease = client.acquire_permits("pool", 19, 20, {.ttl = 30min}).value();
  const Lease last = client.acquire_permit("pool", 20, {.ttl = 30min}).value();
  std::stop_source stop;  // NOLINT(misc-const-correctness): `request_stop` is not const in the standard.
  client.async_acquire_permit("pool", 20, {.wait = forever, .stop = stop.get_token()}, {});
  client.async_acquire_permit("pool", 20, {.wait = forever, .stop = stop.get_token()}, {});

  const std::string pool = "app:__redlock__:permit:pool:";
  Words life;
  ASSERT_TRUE(eventually([&] {
    const Words tickets = members("app:__redlock__:queue:" + pool);
    life = tickets.empty() ? Words() : fields(redis({"GET", "app:__redlock__:ticket:" + tickets[0]}).text);
    return life.size() == 5 && life[0] == "1" && life[3] == "2";
  }));
  EXPECT_GE(std::stoi(life[1]), 100);
  EXPECT_TRUE(life[2].ends_with(":" + std::to_string(getpid())));
  EXPECT_EQ(life[4], "n");
  EXPECT_TRUE(
      eventually([&] { return redis({"GET", "app:__redlock__:vacancies:" + pool}).text == std::string(20, '0'); }));
  EXPECT_TRUE(eventually([&] {
    return redis({"ZSCORE", "app:__redlock__:contended:" + std::to_string(now() / 2000), pool}).text == "2";
  }));
  stop.request_stop();
}

TEST_F(Version3, ItWritesPartitionsAsFencedPermitsAndTheirWorkersAsReaders) {
  const PartitionWorker worker(open_ready(options), "symbols", 2);
  ASSERT_TRUE(eventually([&] { return worker.size() == 2; }));
  for (const auto& [index, fence] : worker.fences()) {
    const std::string key = "app:__redlock__:permit:symbols:" + std::to_string(index);
    EXPECT_EQ(redis({"EXISTS", key}).integer, 1);
    EXPECT_EQ(score("app:__redlock__:floors", key), fence);
  }
  for (const std::string name : {"symbols:partition-workers", "symbols:partition-count"}) {
    const Words tokens = members("app:__redlock__:readers:app:" + name);
    ASSERT_EQ(tokens.size(), 1U);
    EXPECT_EQ(redis({"GET", "app:__redlock__:payload:" + tokens[0]}).text, "2");
  }
}

}  // namespace
}  // namespace redlock::support
