#include "testing/key_commands.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace redlock::testing {
namespace {

using Member = Keyspace::Member;
using Members = std::set<Member>;
using Range = std::pair<Members::const_iterator, Members::const_iterator>;

void require_syntax(bool condition) {
  if (!condition) {
    throw std::invalid_argument("ERR syntax error, or a form of the command that the memory node does not know");
  }
}

std::int64_t integer_in(std::string_view word) {
  const std::optional<std::int64_t> number = core::number_in(word);
  require_syntax(number.has_value());
  return number.value_or(0);
}

// Redis keeps scores as doubles, so those above 2^53 are rounded. Infinity becomes a number beyond any real score.
std::int64_t score_in(std::string_view word) {
  const std::optional<double> score = core::number_in<double>(word.substr(word.starts_with('+') ? 1 : 0));
  require_syntax(score && *score == std::trunc(*score));
  return static_cast<std::int64_t>(std::clamp(score.value_or(0), -0x1p62, 0x1p62));
}

/// Removes the first word if it is `option`, and returns whether it was.
bool take_option(Words& words, std::string_view option) {
  const bool found = !words.empty() && words.front() == option;
  words = words.subspan(found ? 1 : 0);
  return found;
}

std::string_view take_word(Words& words) {
  require_syntax(!words.empty());
  return std::exchange(words, words.subspan(1)).front();
}

void get_string(Keyspace& data, std::string_view key, Replies& out) {
  const std::string* const value = data.get(key);
  value ? out.string(*value) : out.nil();
}

void set_string(Keyspace& data, Words words, Replies& out) {
  Words options = words.subspan(2);
  const bool if_vacant = take_option(options, "NX");
  const bool if_taken = !if_vacant && take_option(options, "XX");
  auto ttl = take_option(options, "PX") ? std::optional(integer_in(take_word(options))) : std::nullopt;
  require_syntax(ttl.value_or(1) > 0);
  if (!ttl && take_option(options, "KEEPTTL") && data.pttl(words[0]) >= 0) {
    ttl = data.pttl(words[0]);
  }
  require_syntax(options.empty());
  if (data.exists(words[0]) ? if_vacant : if_taken) {
    out.nil();
    return;
  }
  data.set(words[0], words[1], ttl);
  out.status("OK");
}

void expire_at(Keyspace& data, std::string_view key, std::int64_t deadline, Replies& out) {
  out.integer(data.exists(key) ? 1 : 0);
  data.pexpireat(key, deadline);
}

// Redis chooses its own pages. Here there are always two, so that every listing has to follow a cursor.
void scan_keys(Keyspace& data, Words words, Replies& out) {
  const bool is_first = integer_in(take_word(words)) == 0;
  const std::string pattern(take_option(words, "MATCH") ? take_word(words) : "*");
  std::vector<std::string> page = data.keys();
  std::erase_if(page, [&](std::string key) {
    std::ranges::replace(key, '\0', '\1');  // fnmatch would stop at a zero byte.
    return (key.size() % 2 == 1) != is_first || fnmatch(pattern.c_str(), key.c_str(), 0) != 0;
  });
  out.array(2);
  out.string(is_first ? "1" : "0");
  out.array(page.size());
  std::ranges::for_each(page, [&](const std::string& key) { out.string(key); });
}

void add_members(Keyspace& data, Words words, Replies& out) {
  const std::string_view key = take_word(words);
  const bool only_new = take_option(words, "NX");
  const bool only_old = !only_new && take_option(words, "XX");
  const bool only_higher = !only_new && take_option(words, "GT");
  std::int64_t added = 0;
  while (!words.empty()) {
    const std::int64_t score = score_in(take_word(words));
    const std::string_view name = take_word(words);
    const std::optional<std::int64_t> old = data.zscore(key, name);
    if (old ? !only_new && (!only_higher || score > *old) : !only_old) {
      data.zadd(key, score, std::string(name));
      added += old ? 0 : 1;
    }
  }
  out.integer(added);
}

void read_scores(Keyspace& data, Words words, Replies& out) {
  out.array(words.size() - 1);
  for (const std::string_view name : words.subspan(1)) {
    const std::optional<std::int64_t> score = data.zscore(words[0], name);
    score ? out.digits(*score) : out.nil();
  }
}

/// A negative rank counts from the end.
Range by_rank(const Members& members, std::string_view first, std::string_view last) {
  const std::int64_t size = std::ssize(members);
  const auto from_start = [size](std::int64_t rank) { return rank < 0 ? size + rank : rank; };
  const std::int64_t begin = std::clamp<std::int64_t>(from_start(integer_in(first)), 0, size);
  const std::int64_t end = std::max(begin, std::min(from_start(integer_in(last)), size - 1) + 1);
  const auto at = [&](std::int64_t rank) {
    return rank < size / 2 ? std::next(members.begin(), rank) : std::prev(members.end(), size - rank);
  };
  return {at(begin), at(end)};
}

/// A bound that starts with "(" is left out of the range. A range by name needs all scores to be equal.
Range by_bounds(const Members& members, std::string_view min, std::string_view max, bool by_name) {
  const auto edge = [&](std::string_view bound, bool is_max) {
    const bool is_open = bound.starts_with('(');
    const std::size_t past = is_open != is_max ? 1 : 0;
    require_syntax(!by_name || is_open || bound.starts_with('['));
    return by_name ? Member(members.empty() ? 0 : members.begin()->first, std::string(bound.substr(1)).append(past, 0))
                   : Member(score_in(bound.substr(is_open ? 1 : 0)) + static_cast<std::int64_t>(past), "");
  };
  const Member low = edge(min, false);
  return {members.lower_bound(low), members.lower_bound(std::max(low, edge(max, true)))};
}

void read_range(Keyspace& data, Words words, Replies& out) {
  Words options = words.subspan(3);
  const bool by_name = take_option(options, "BYLEX");
  const bool has_bounds = by_name || take_option(options, "BYSCORE");
  const bool reversed = has_bounds && take_option(options, "REV");
  const bool has_limit = has_bounds && take_option(options, "LIMIT") && take_option(options, "0");
  const std::int64_t limit = has_limit ? integer_in(take_word(options)) : -1;
  const bool with_scores = !by_name && take_option(options, "WITHSCORES");
  require_syntax(options.empty());
  const Members& members = data.members(words[0]);
  auto [begin, end] = has_bounds ? by_bounds(members, words[reversed ? 2 : 1], words[reversed ? 1 : 2], by_name)
                                 : by_rank(members, words[1], words[2]);
  std::vector<const Member*> found;
  while (begin != end && std::ssize(found) != limit) {
    found.push_back(reversed ? &*--end : &*begin++);
  }
  out.array(found.size() * (with_scores ? 2 : 1));
  for (const Member* const member : found) {
    out.string(member->second);
    if (with_scores) {
      out.digits(member->first);
    }
  }
}

void remove_range(Keyspace& data, std::string_view key, const Range& range, Replies& out) {
  const std::vector<Member> members(range.first, range.second);
  out.integer(std::ranges::count_if(members, [&](const Member& each) { return data.zrem(key, each.second); }));
}

struct KeyCommand {
  std::string_view name;
  std::size_t least_arguments;
  void (*run)(Keyspace& data, Words arguments, Replies& out);
};

// clang-format off
constexpr auto key_commands = std::to_array<KeyCommand>({
    {"GET", 1, [](Keyspace& data, Words words, Replies& out) { get_string(data, words[0], out); }},
    {"SET", 2, set_string},
    {"MGET", 1, [](Keyspace& data, Words keys, Replies& out) {
       out.array(keys.size());
       std::ranges::for_each(keys, [&](std::string_view key) { get_string(data, key, out); }); }},
    {"DEL", 1, [](Keyspace& data, Words keys, Replies& out) {
       out.integer(std::ranges::count_if(keys, [&](std::string_view key) { return data.del(key); })); }},
    {"EXISTS", 1, [](Keyspace& data, Words keys, Replies& out) {
       out.integer(std::ranges::count_if(keys, [&](std::string_view key) { return data.exists(key); })); }},
    {"PTTL", 1, [](Keyspace& data, Words words, Replies& out) { out.integer(data.pttl(words[0])); }},
    {"PEXPIRE", 2, [](Keyspace& data, Words words, Replies& out) {
       expire_at(data, words[0], data.time() + integer_in(words[1]), out); }},
    {"PEXPIREAT", 2, [](Keyspace& data, Words words, Replies& out) {
       expire_at(data, words[0], integer_in(words[1]), out); }},
    {"SCAN", 1, scan_keys},
    {"ZADD", 3, add_members},
    {"ZRANGE", 3, read_range},
    {"ZMSCORE", 2, read_scores},
    {"ZCARD", 1, [](Keyspace& data, Words words, Replies& out) { out.integer(std::ssize(data.members(words[0]))); }},
    {"ZREM", 2, [](Keyspace& data, Words words, Replies& out) {
       out.integer(std::ranges::count_if(words.subspan(1), [&](auto name) { return data.zrem(words[0], name); })); }},
    {"ZREMRANGEBYRANK", 3, [](Keyspace& data, Words words, Replies& out) {
       remove_range(data, words[0], by_rank(data.members(words[0]), words[1], words[2]), out); }},
    {"ZREMRANGEBYSCORE", 3, [](Keyspace& data, Words words, Replies& out) {
       remove_range(data, words[0], by_bounds(data.members(words[0]), words[1], words[2], false), out); }},
});
// clang-format on

}  // namespace

void run_key_command(Keyspace& data, Words words, Replies& out) try {
  const std::string_view name = take_word(words);
  const auto* const command = std::ranges::find(key_commands, name, &KeyCommand::name);
  if (command == key_commands.end()) {
    out.error(fmt::format("ERR unknown command '{}'", name));
    return;
  }
  require_syntax(words.size() >= command->least_arguments);
  if (name.starts_with('Z') ? data.get(words[0]) != nullptr : name == "GET" && !data.members(words[0]).empty()) {
    out.error("WRONGTYPE Operation against a key holding the wrong kind of value");
    return;
  }
  command->run(data, words, out);
} catch (const std::invalid_argument& error) {
  out.error(error.what());
}

}  // namespace redlock::testing
