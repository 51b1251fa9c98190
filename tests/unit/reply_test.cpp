// From a node's bytes to what they mean.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "redis/codec.hpp"
#include "redis/info.hpp"
#include "redis/resp.hpp"
#include "support/bulk.hpp"

namespace redlock::redis {
namespace {

using core::printable;
using support::bulk;

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

std::string array_of_ones(std::size_t size) { return "*" + std::to_string(size) + "\r\n" + repeated(":1\r\n", size); }

std::optional<Value> read(std::string_view bytes) {
  Reader reader;
  reader.feed(bytes);
  const Value* const value = reader.next();
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

bool breaks_the_reader(std::string_view bytes) {
  Reader reader;
  reader.feed(bytes);
  return reader.next() == nullptr && reader.broken();
}

TEST(Resp, CommandsCarryAnyBytes) {
  const std::string name("a\0\r\n", 4);
  Writer out;
  out.end({"SET", name, {}});
  EXPECT_EQ(out.bytes(), "*3\r\n" + bulk("SET") + bulk(name) + bulk(""));
}

TEST(Resp, RepliesMayArriveAByteAtATime) {
  Reader reader;
  std::vector<std::string> texts;
  for (const char byte : "+OK\r\n" + bulk("a\r\nb") + "-ERR no\r\n") {
    reader.feed({&byte, 1});
    if (const Value* const reply = reader.next()) {
      texts.emplace_back(reply->text);
    }
  }
  EXPECT_EQ(texts, (std::vector<std::string>{"OK", "a\r\nb", "ERR no"}));
}

TEST(Resp, NothingOfAReplyShowsInTheNext) {
  Reader reader;
  reader.feed("*2\r\n" + bulk("old") + ":1\r\n*1\r\n$-1\r\n" + bulk("old") + ":7\r\n");
  EXPECT_EQ(reader.next()->elements.size(), 2U);
  const Value second = *reader.next();
  ASSERT_EQ(second.elements.size(), 1U);
  EXPECT_EQ(second.elements[0].text, "");
  EXPECT_TRUE(reader.next()->elements.empty());
  EXPECT_EQ(reader.next()->text, "");
}

TEST(Resp, GarbageBreaksTheReader) {
  for (const char* bytes : {"HTTP/1.1 400\r\n", ":one\r\n", "$-2\r\n", "*-2\r\n", ":99999999999999999999\r\n"}) {
    EXPECT_TRUE(breaks_the_reader(bytes)) << bytes;
  }
}

TEST(Resp, DepthIsLimited) {
  EXPECT_TRUE(read(repeated("*1\r\n", Reader::max_depth) + ":1\r\n"));
  EXPECT_TRUE(breaks_the_reader(repeated("*1\r\n", Reader::max_depth + 1)));
}

TEST(Resp, ElementsAreLimitedAcrossAWholeReply) {
  EXPECT_TRUE(breaks_the_reader("*" + std::to_string(Reader::max_elements + 1) + "\r\n"));
  EXPECT_TRUE(breaks_the_reader("*2\r\n" + repeated(array_of_ones(Reader::max_elements / 2), 2)));
}

TEST(Resp, BytesOfAnUnfinishedReplyAreLimited) {
  Reader reader;
  reader.feed("$9000000000\r\n" + std::string(Reader::max_reply_bytes - 13, 'x'));
  EXPECT_FALSE(reader.next());
  EXPECT_FALSE(reader.broken());
  reader.feed("x");
  EXPECT_TRUE(reader.broken());
}

TEST(Resp, LimitsStartAfreshWithEachReply) {
  Reader reader;
  for (const std::string& bytes :
       {array_of_ones(Reader::max_elements), bulk(std::string(Reader::max_reply_bytes / 2, 'x'))}) {
    for (int i = 0; i < 3; ++i) {
      reader.feed(bytes);
      EXPECT_TRUE(reader.next());
    }
  }
}

TEST(Resp, NodesWordsAreMadeSafeToShow) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\x7f\x9b"), "a?[2J????");
  EXPECT_EQ(printable(std::string(10'000, 'x')).size(), 300);
}

// The first line with a name is the one that counts, so `lines` override the rest.
std::optional<core::ServerInfo> info_with(const std::string& lines) {
  return parse_info("# Server\r\n" + lines +
                    "\r\nrun_id:abc\r\nuptime_in_seconds:42\r\nmaxmemory_human:0B\r\nmaxmemory:0\r\n"
                    "maxmemory_policy:noeviction\r\nrole:master\r\nconnected_slaves:0\r\ncluster_enabled:0\r\n");
}

TEST(Info, FieldIsMatchedByItsWholeName) {
  const std::string_view info = "first:1\r\nmaster_role:x\r\nrole_two:y\r\nrole:a:b\r\nlast:9";
  EXPECT_EQ(info_field(info, "first"), "1");
  EXPECT_EQ(info_field(info, "role"), "a:b");
  EXPECT_EQ(info_field(info, "last"), "9");
  EXPECT_EQ(info_field(info, "master"), "");
}

TEST(Info, OfASoundMasterHasNoFinding) {
  const core::ServerInfo info = info_with("").value();
  EXPECT_EQ(info.run_id, "abc");
  EXPECT_EQ(info.uptime_seconds, 42);
  EXPECT_FALSE(info.replica);
  EXPECT_FALSE(info.cluster);
  EXPECT_EQ(info.eviction_policy, "");
  EXPECT_EQ(info.replicas, 0);
}

TEST(Info, ShowsWhatVettingLooksFor) {
  EXPECT_TRUE(info_with("role:slave").value().replica);
  EXPECT_TRUE(info_with("cluster_enabled:1").value().cluster);
  EXPECT_EQ(info_with("connected_slaves:2").value().replicas, 2);
  EXPECT_EQ(info_with("uptime_in_seconds:-100").value().uptime_seconds, -100);
}

TEST(Info, EvictionTakesBothALimitAndAPolicy) {
  EXPECT_EQ(info_with("maxmemory:100").value().eviction_policy, "");
  EXPECT_EQ(info_with("maxmemory_policy:allkeys-lru").value().eviction_policy, "");
  EXPECT_EQ(info_with("maxmemory:100\r\nmaxmemory_policy:volatile-ttl").value().eviction_policy, "volatile-ttl");
}

TEST(Info, WithoutWhatVettingNeedsIsRefused) {
  for (const char* line : {"run_id:", "role:", "uptime_in_seconds:", "uptime_in_seconds:1x"}) {
    EXPECT_FALSE(info_with(line)) << line;
  }
  EXPECT_FALSE(parse_info(""));
}

TEST(Time, IsMicrosecondsThatADoubleHolds) {
  const auto time_of = [](const std::string& seconds, const std::string& micros) {
    return parse_time(*read("*2\r\n" + bulk(seconds) + bulk(micros)));
  };
  EXPECT_EQ(time_of("1800000000", "42"), 1'800'000'000'000'042);
  EXPECT_FALSE(time_of("9007199255", "0"));
  EXPECT_FALSE(time_of("-1", "0"));
  EXPECT_FALSE(time_of("1", "1000000"));
  EXPECT_FALSE(time_of("noon", "0"));
  EXPECT_FALSE(parse_time(*read("*1\r\n" + bulk("1"))));
  EXPECT_FALSE(parse_time(*read("+OK\r\n")));
}

namespace command = core::command;

// Nothing means that no Redis server would say that.
std::optional<core::BatchReply> decoded(const core::Batch& batch, const std::string& bytes) {
  core::BatchReply answer;
  Reader reader;
  Decoder decoder;
  reader.feed(bytes);
  while (const Value* const value = reader.next()) {
    if (decoder.decode(batch, *value, answer)) {
      return std::nullopt;
    }
    decoder.skip_oks(batch, reader);
  }
  if (!answer.replies.empty()) {
    spell_out(answer.replies, batch);
  }
  return answer;
}

// The batch has one command for each of `key_counts`.
template <class Command>
std::optional<core::BatchReply> decoded(const std::string& bytes, const std::vector<std::size_t>& key_counts = {1},
                                        const core::Rules& rules = {}, core::Kind kind = core::Kind::exclusive) {
  core::Batch batch{.rules = rules};
  for (const std::size_t keys : key_counts) {
    std::vector<std::string> names(keys);
    std::ranges::generate(names, [next = 0]() mutable { return std::to_string(next++); });
    const auto bid = std::make_shared<const core::Bid>(core::Bid{.kind = kind, .names = core::Names(names)});
    if constexpr (std::is_same_v<Command, command::Release>) {
      batch.commands.emplace_back(Command{.bid = bid});
    } else {
      batch.commands.emplace_back(Command{.ballot = {.bid = bid}});
    }
  }
  return decoded(batch, bytes);
}

// The verdicts and the kinds of failure, with a space after each.
std::string words_of(const std::optional<core::BatchReply>& answer) {
  constexpr std::array verdicts{"yes", "restored", "no", "queued", "low_fence", "recorded", "foreign", "data"};
  constexpr std::array failures{"unloaded", "read_only", "denied", "failed"};
  std::string words;
  for (const core::Reply& reply : answer.value().replies) {
    const std::optional<core::Verdict> verdict = verdict_of(reply);
    words += fmt::format("{} ", verdict ? verdicts.at(static_cast<std::size_t>(*verdict))
                                        : failures.at(static_cast<std::size_t>(std::get<core::Failure>(reply).kind)));
  }
  return words;
}

template <class Reply>
Reply reply_at(const std::optional<core::BatchReply>& answer, std::size_t index) {
  return std::get<Reply>(answer.value().replies.at(index));
}

TEST(Decode, ALowFenceSpoilsOnlyTheYesOfItsOwnSet) {
  const auto votes = [](const std::string& fences) -> std::optional<core::BatchReply> {
    core::Batch batch;
    for (const core::NodeTime fence : {5, 0, 5, 5}) {
      batch.commands.emplace_back(command::Set{{.bid = std::make_shared<core::Bid>()}, fence});
    }
    return decoded(batch, "+OK\r\n+OK\r\n+OK\r\n$-1\r\n" + fences);
  };
  EXPECT_EQ(words_of(votes("*0\r\n")), "yes yes yes foreign ");
  EXPECT_EQ(words_of(votes("-NOSCRIPT\r\n")), "unloaded yes unloaded foreign ");
  const auto low = votes("*4\r\n:2\r\n:77\r\n:3\r\n:88\r\n");
  EXPECT_EQ(words_of(low), "yes yes low_fence foreign ");
  EXPECT_EQ(reply_at<core::ClaimVote>(low, 2).floor, 77);
  for (const char* const wrong : {":1\r\n", "*1\r\n:1\r\n", "*2\r\n:4\r\n:77\r\n"}) {
    EXPECT_FALSE(votes(wrong)) << wrong;
  }
}

TEST(Decode, ASetNeedsItsIndexEntryItsKeyAndItsRecord) {
  constexpr core::Rules rules{.expiry = Expiry::confirmed};
  const std::string bytes = ":4\r\n+OK\r\n+OK\r\n+OK\r\n$-1\r\n$-1\r\n+OK\r\n+OK\r\n-OOM\r\n$-1\r\n$-1\r\n:0\r\n";
  const auto answer = decoded<command::Set>(bytes, {1, 1, 1, 1, 1}, rules);
  EXPECT_EQ(words_of(answer), "yes recorded foreign failed no ");
  EXPECT_EQ(reply_at<core::Failure>(answer, 3).cause, fault_of(core::Trouble::full).cause);
  EXPECT_EQ(words_of(decoded<command::Set>("-OOM\r\n+OK\r\n+OK\r\n-OOM\r\n", {1}, rules)), "failed ");
  EXPECT_EQ(words_of(decoded<command::Set>(":1\r\n+OK\r\n+OK\r\n-OOM\r\n", {1}, rules)), "yes ");
  EXPECT_FALSE(decoded<command::Set>("+OK\r\n+OK\r\n+OK\r\n", {1}, rules));
}

TEST(Decode, SkippedOksLeaveEachRefusalWithItsOwnSet) {
  EXPECT_EQ(words_of(decoded<command::Set>("+OK\r\n+OK\r\n+OK\r\n$-1\r\n+OK\r\n+OK\r\n", {1, 1, 1, 1, 1, 1})),
            "yes yes yes foreign yes yes ");
  Reader reader;
  reader.feed("+OK\r\n+OK\r\n+OK\r");
  EXPECT_EQ(reader.skip_oks(1), 1U);
  EXPECT_EQ(reader.skip_oks(9), 1U);
  reader.feed("\n*2\r\n+OK\r\n");
  EXPECT_NE(reader.next(), nullptr);
  EXPECT_EQ(reader.next(), nullptr);
  reader.feed("+OK\r\n");
  EXPECT_EQ(reader.skip_oks(9), 0U);
}

TEST(Decode, AVoteWaitsForTheStampAndTheCountOfChecksAndCarriesThem) {
  constexpr core::Rules rules{.reads_stamp = true};
  const std::string no_counts = "*3\r\n$-1\r\n$-1\r\n$-1\r\n";
  const auto with_memory = [](const std::optional<core::BatchReply>& answer) {
    const auto& [stamp, checks] = answer.value().memory;
    return fmt::format("{}{} {} {}", words_of(answer), stamp, checks.now, checks.own);
  };
  EXPECT_EQ(words_of(decoded<command::Set>("+OK\r\n" + bulk("77 rest"), {1}, rules)), "");
  EXPECT_EQ(with_memory(decoded<command::Renew>(
                bulk("yy") + bulk("77 rest") + "*3\r\n" + bulk("1e+5") + bulk("8") + bulk("2"), {1, 1}, rules)),
            "yes yes 77 100000 8");
  EXPECT_EQ(with_memory(decoded<command::Set>("+OK\r\n" + bulk("77") + "*3\r\n" + bulk("9") + "$-1\r\n" + bulk("2"),
                                              {1}, rules)),
            "yes 77 9 2");
  for (const char* none : {"+OK\r\n$-1\r\n", "+OK\r\n$1\r\nx\r\n"}) {
    EXPECT_EQ(with_memory(decoded<command::Set>(none + no_counts, {1}, rules)), "yes 0 0 0") << none;
  }
  for (const std::string& errors : {"-77 error\r\n" + no_counts, bulk("77") + "-error\r\n"}) {
    EXPECT_EQ(words_of(decoded<command::Set>("+OK\r\n" + errors, {1}, rules)), "failed ");
  }
}

TEST(Decode, ARecordThatCannotBeReadIsLeftOut) {
  const std::string rows = bulk("w 0 token 2 3000 99 a key") + bulk("w 0 token 2 -1 99 key") +
                           bulk("w 0 token 2 9999999999999999 0 key") + bulk("");
  const auto vote = reply_at<core::ClaimVote>(
      decoded<command::Claim>("*1\r\n*10\r\n:5\r\n:-1\r\n" + bulk("") + ":0\r\n" + bulk("") + ":0\r\n" + rows), 0);
  ASSERT_EQ(vote.records.size(), 1U);
  EXPECT_EQ(vote.records[0].key, "a key");
  EXPECT_EQ(vote.records[0].span.count(), 3000);
}

TEST(Decode, OnlyOkGrantsASet) {
  EXPECT_EQ(words_of(decoded<command::Set>("+OK\r\n")), "yes ");
  EXPECT_EQ(words_of(decoded<command::Set>("$-1\r\n")), "foreign ");
  for (const char* bytes : {"+QUEUED\r\n", "$2\r\nOK\r\n", ":1\r\n", "*0\r\n"}) {
    EXPECT_FALSE(decoded<command::Set>(bytes)) << bytes;
  }
}

TEST(Decode, AClaimsNumberIsATimeOrAFloorByItsVerdict) {
  const std::string bytes = "*4\r\n:1\r\n*2\r\n:2\r\n:250\r\n*2\r\n:3\r\n:-2\r\n*2\r\n:4\r\n:77\r\n";
  const auto answer = decoded<command::Claim>(bytes, {1, 1, 1, 1});
  EXPECT_EQ(words_of(answer), "yes no queued low_fence ");
  EXPECT_EQ(reply_at<core::ClaimVote>(answer, 1).expires_in, core::Millis(250));
  EXPECT_FALSE(reply_at<core::ClaimVote>(answer, 1).floor);
  EXPECT_FALSE(reply_at<core::ClaimVote>(answer, 2).expires_in);
  EXPECT_EQ(reply_at<core::ClaimVote>(answer, 3).floor, 77);
  EXPECT_FALSE(reply_at<core::ClaimVote>(answer, 3).expires_in);
}

TEST(Decode, AClaimsTextIsAboutPermitsOrNamesByItsKind) {
  const std::string start = "*1\r\n*3\r\n:2\r\n:250\r\n";
  EXPECT_EQ(reply_at<core::ClaimVote>(decoded<command::Claim>(start + bulk("hq"), {2}), 0).name_states, "hq");
  EXPECT_EQ(
      reply_at<core::ClaimVote>(decoded<command::Claim>(start + bulk("01"), {1}, {}, core::Kind::permit), 0).vacancies,
      "01");
}

TEST(Decode, FloorThatNoFenceCouldPassIsUnknown) {
  EXPECT_FALSE(
      reply_at<core::ClaimVote>(decoded<command::Claim>("*1\r\n*2\r\n:4\r\n:9223372036854775807\r\n"), 0).floor);
}

TEST(Decode, NoTimeFromANodeOverflowsAsNanoseconds) {
  const std::string centuries = ":100000000000000\r\n";
  EXPECT_FALSE(reply_at<core::ClaimVote>(decoded<command::Claim>("*1\r\n*2\r\n:2\r\n" + centuries), 0).expires_in);
  core::BatchReply answer;
  EXPECT_FALSE(
      Decoder().decode({.commands = {command::Sweep{}}}, read("*2\r\n" + centuries + ":0\r\n").value(), answer));
  EXPECT_EQ(reply_at<core::Swept>(answer, 0).shortest_span, std::chrono::days(30));
}

TEST(Decode, MisshapenClaimIsRefused) {
  for (const char* bytes : {":1\r\n", "*0\r\n", "*2\r\n:1\r\n:1\r\n", "*1\r\n:2\r\n", "*1\r\n*1\r\n:1\r\n",
                            "*1\r\n*2\r\n:0\r\n:0\r\n", "*1\r\n*2\r\n:8\r\n:0\r\n", "*1\r\n*2\r\n+1\r\n:0\r\n"}) {
    EXPECT_FALSE(decoded<command::Claim>(bytes)) << bytes;
  }
}

TEST(Decode, CommandOnSeveralKeysGetsTheWorstLetter) {
  EXPECT_EQ(words_of(decoded<command::Renew>(bulk("yyyrrny"), {2, 2, 3})), "yes restored no ");
}

TEST(Decode, WrongLettersAreRefused) {
  for (const char* letters : {"", "yy", "x", "r"}) {
    EXPECT_FALSE(decoded<command::Release>(bulk(letters))) << letters;
  }
}

TEST(Decode, ErrorAnswersAWholeScriptButOneSet) {
  EXPECT_EQ(words_of(decoded<command::Release>("-NOSCRIPT gone\r\n", {1, 2})), "unloaded unloaded ");
  const auto answer = decoded<command::Set>("-ODD \x1b\r\n+OK\r\n", {1, 1});
  EXPECT_EQ(words_of(answer), "failed yes ");
  EXPECT_EQ(reply_at<core::Failure>(answer, 0).cause, "it gave an error (ODD ?): look at its log");
}

TEST(Decode, AnErrorsKindSaysWhoMustAct) {
  EXPECT_EQ(words_of(decoded<command::Renew>("-NOPERM no\r\n")), "denied ");
  EXPECT_EQ(words_of(decoded<command::Renew>("-READONLY no\r\n")), "read_only ");
  EXPECT_EQ(words_of(decoded<command::Renew>("-LOADING wait\r\n")), "failed ");
}

}  // namespace
}  // namespace redlock::redis
