// What the memory node imitates: Redis's basic commands, and its rules for values that pass to and from Lua.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <set>

#include "sim/node_pair.hpp"
#include "sim/random.hpp"

namespace redlock::sim {
namespace {

class DifferentialCommands : public ::testing::TestWithParam<std::uint64_t> {
 protected:
  using Words = NodePair::Words;
  using Type = redis::Value::Type;

  std::string one_of(std::initializer_list<std::string> words) { return random.pick(words); }
  std::string draw_key() { return one_of({"a", "b", "ab", "z", "z", "z", "a*", std::string("z\0\r\n", 4)}); }
  std::string draw_member() { return one_of({"", "m", "m 1", "m!", "n", "\xff", std::string("m\0", 2)}); }
  std::string draw_score() { return one_of({"-3", "0", "1", "2", "2", "7", "1800000000000001", "9007199254740993"}); }
  std::string draw_rank() { return one_of({"0", "0", "1", "2", "9", "-1", "-1", "-2", "-9"}); }
  std::string draw_ttl() { return one_of({"-1", "0", "1", "50", "3000", "3000", "1.5"}); }

  std::string draw_bound() {
    const std::string start = one_of({"", "("});
    return start + (random.percent(30) ? one_of({"-inf", "+inf"}) : draw_score());
  }

  std::string draw_name_bound() {
    const std::string start = one_of({"[", "("});
    return start + draw_member();
  }

  /// The command, and then each of the options or not.
  Words with_some(Words command, std::initializer_list<Words> options) {
    for (const Words& option : options) {
      if (random.percent(50)) {
        command.insert(command.end(), option.begin(), option.end());
      }
    }
    return command;
  }

  // The elements of a braced list are evaluated in order, so drawing several in one is the same for every compiler.
  Words draw_command() {
    const std::string key = draw_key();
    const Words set = with_some({"SET", key, draw_member()}, {{one_of({"NX", "XX"})}, {"PX", draw_ttl()}});
    Words add = with_some({"ZADD", key}, {{one_of({"NX", "XX", "GT"})}});
    add.insert(add.end(), {draw_score(), draw_member(), draw_score(), draw_member()});
    const Words by_score{"ZRANGE", key, draw_bound(), draw_bound(), "BYSCORE"};
    const Words by_rank{"ZRANGE", key, draw_rank(), draw_rank()};
    return random.pick<Words>({set,
                               add,
                               add,
                               add,
                               with_some(by_score, {{"REV"}, {"LIMIT", "0", draw_rank()}, {"WITHSCORES"}}),
                               with_some(by_rank, {{"WITHSCORES"}}),
                               {one_of({"GET", "PTTL", "ZCARD", "DEL"}), key},
                               {one_of({"MGET", "EXISTS", "DEL"}), key, draw_key()},
                               {"PEXPIRE", key, draw_ttl()},
                               {"PEXPIREAT", key, std::to_string((nodes.now() / 1000) + random.pick({-1, 0, 1, 900}))},
                               {one_of({"ZREM", "ZMSCORE"}), key, draw_member(), draw_member()},
                               {"ZREMRANGEBYRANK", key, draw_rank(), draw_rank()},
                               {"ZREMRANGEBYSCORE", key, draw_bound(), draw_bound()},
                               {one_of({"ZADD", "ZREM"}), "names", "0", draw_member()},
                               {"ZRANGE", "names", draw_name_bound(), draw_name_bound(), "BYLEX"},
                               {"PUBLISH", one_of({"heard", "unheard"}), draw_member()},
                               random.pick<Words>({{"TIME"}, {"GET"}, {"NONSENSE"}, {"SET", key, "x", "PX"}})});
  }

  // Calls the command from a script, and returns what Lua sees of its reply.
  Words from_script(const Words& command) {
    const std::string call = one_of({"redis.call", "redis.pcall"});
    const std::string result = one_of({"reply", "type(reply)", "{reply == false, type(reply) == 'table' and reply.ok}",
                                       "type(reply) == 'table' and {#reply, type(reply.err), type(reply[1])}"});
    Words words{"EVAL", fmt::format("local reply = {}(unpack(ARGV)) return {}", call, result), "0"};
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  std::string draw_expression(int depth) {  // NOLINT(misc-no-recursion): tables nest.
    if (depth > 0 && random.percent(50)) {
      const Words elements{draw_expression(depth - 1), draw_expression(depth - 1), draw_expression(depth - 1)};
      return fmt::format("{{{}}}", fmt::join(elements, ", "));
    }
    // Versions of Redis give a command different digits for a fraction that a double cannot hold, such as 3.99.
    const std::string number = one_of({"0", "-1", "3.75", "-3.75", "0.5", "2^53", "1800000000000001", "10^14"});
    return one_of({number, "'' .. " + number, "string.format('%.0f', " + number + ")", "nil", "true", "false", "{}",
                   R"('a\0\r\n')", "''", "KEYS", "ARGV", "KEYS[2]", "#ARGV", "ARGV[1] + 1", "{ok = 'fine'}",
                   "{err = 'ERR bad'}", "{1, other = 2}", "unpack",
                   "redis.call('SET', 'n', " + number + ") and redis.call('GET', 'n')"});
  }

  Random random{GetParam()};
  NodePair nodes;
};

TEST_P(DifferentialCommands, AnswerAndStoreAlikeFromAClientAndFromAScript) {
  nodes.subscribe("heard", true);
  std::set<Type> types;
  std::set<Words> listings;
  for (int step = 0; step < 3000; ++step) {
    const Words command = draw_command();
    // Redis words the error for an unknown command in a script differently in each version.
    types.insert(nodes.command(command[0] != "NONSENSE" && random.percent(30) ? from_script(command) : command).type);
    if (step % 10 == 0) {
      nodes.compare_data();
      nodes.pass(core::Millis(random.pick({0, 1, 49, 1000})));
      const std::string pattern = one_of({"*", "a*", "a\\**", "?", "b"});
      listings.insert(nodes.list([&](const std::string& cursor) { return Words{"SCAN", cursor, "MATCH", pattern}; }));
    }
  }
  EXPECT_EQ(types.size(), 6U);
  EXPECT_GT(listings.size(), 10U);
  EXPECT_GT(nodes.messages_heard(), 0U);
}

TEST_P(DifferentialCommands, TurnLuaValuesIntoRepliesAlike) {
  std::set<Type> types;
  for (int step = 0; step < 500; ++step) {
    types.insert(nodes.command({"EVAL", "return " + draw_expression(2), "1", "key", "7", ""}).type);
  }
  EXPECT_EQ(types.size(), 6U);
}

INSTANTIATE_TEST_SUITE_P(Seed, DifferentialCommands, ::testing::Range<std::uint64_t>(1, 3));

TEST(DifferentialLua, AScriptThatFailsIsAnErrorAndKeepsWhatItWrote) {
  NodePair nodes;
  for (const char* const mistake : {"return unknown", "leaked = 1", "error('on purpose')", "return 1 + {}",
                                    "redis.call()", "redis.call('GET', {})", "redis.call('ZCARD', 'a')"}) {
    EXPECT_TRUE(
        nodes.command({"EVAL", fmt::format("redis.call('SET', 'a', ARGV[1]) {}", mistake), "0", mistake}).is_error());
    EXPECT_EQ(nodes.command({"GET", "a"}).text, mistake);
  }
  EXPECT_EQ(nodes.command({"EVAL", "return not pcall(redis.call, 'ZCARD', 'a')", "0"}).integer, 1);
  EXPECT_TRUE(nodes.command({"EVAL", "return (", "0"}).is_error());
  EXPECT_TRUE(nodes.command({"EVAL", "return 1", "2", "only one key"}).is_error());
}

TEST(DifferentialLua, AScriptIsKnownByItsHashOnlyToANodeThatHasSeenIt) {
  NodePair first;
  const std::string sha1 = first.command({"SCRIPT", "LOAD", "return 7"}).text;
  EXPECT_EQ(first.command({"EVALSHA", sha1, "0"}).integer, 7);
  NodePair second;
  EXPECT_TRUE(second.command({"EVALSHA", sha1, "0"}).is_error());
  second.command({"EVAL", "return 7", "0"});
  EXPECT_EQ(second.command({"EVALSHA", sha1, "0"}).integer, 7);
}

}  // namespace
}  // namespace redlock::sim
