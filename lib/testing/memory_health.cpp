// How a `MemoryNode` answers a health check. It follows stamp.lua and notes.lua, and the reasons are given there.

#include <fmt/compile.h>

#include <algorithm>

#include "core/text.hpp"
#include "testing/memory_node.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

using core::Millis;

constexpr std::string_view stamp_key = "__redlock__:stamp";
constexpr std::string_view notes_key = "__redlock__:notes";

// Those that have not expired, the latest first.
std::vector<Keyspace::Member> latest(Keyspace& data, std::string_view set, std::size_t limit) {
  std::vector<Keyspace::Member> found;
  const std::set<Keyspace::Member>& members = data.members(set);
  for (auto each = members.rbegin(); each != members.rend() && each->first >= data.time() && found.size() < limit;
       ++each) {
    found.push_back(*each);
  }
  return found;
}

void add_until(Keyspace& data, std::string_view set, const std::string& member, Millis life) {
  data.zrem_below(set, data.time());
  data.zadd(set, data.time() + life.count(), member);
  if (data.pttl(set) < life.count()) {
    data.pexpire(set, life.count());
  }
}

}  // namespace

std::uint64_t MemoryNode::stamp_id() {
  const std::string* const stored = data_.get(stamp_key);
  std::string_view text = stored ? *stored : std::string_view();
  return core::number_in<std::uint64_t>(core::take_field(text, ' ')).value_or(0);
}

void MemoryNode::stamp_long_ago(core::NodeTime now) {
  data(now);
  const Millis age = std::chrono::days(2);
  const std::int64_t then = (now / 1000) - age.count();
  data_.set(stamp_key, fmt::format("1 {}:{} 0 {} {} {} {}", run_id, moves, then, then, then, age.count()));
}

core::Stamp MemoryNode::keep_stamp(const core::Check& check) {
  const std::string history = fmt::format(FMT_COMPILE("{}:{}"), run_id, moves);
  const std::string* const stored = data_.get(stamp_key);
  std::string_view text = stored ? *stored : std::string_view();
  core::take_field(text, ' ');
  const std::string_view its_history = core::take_field(text, ' ');
  core::Stamp stamp{.id = stamp_id(),
                    .wiped = core::take_number(text, ' ') == 1,
                    .dated_at = core::take_number(text, ' '),
                    .born_on_node = core::take_number(text, ' '),
                    .born_on_client = core::take_number(text, ' '),
                    .watched = Millis(core::take_number(text, ' '))};
  if (its_history != history) {
    stamp = {.id = check.new_stamp, .wiped = moves + flushes > 0 || its_history.starts_with(run_id + ":")};
  } else if (stamp.id == check.known_stamp) {
    if (check.wall_time != 0 && stamp.dated_at == 0) {
      stamp.dated_at = check.wall_time;
      stamp.born_on_node = std::max<std::int64_t>(data_.time() - check.age.count(), 0);
      stamp.born_on_client = std::max<std::int64_t>(check.wall_time - check.age.count(), 0);
    } else if (check.wall_time != 0) {
      stamp.dated_at = std::min(stamp.dated_at, check.wall_time);
      stamp.born_on_node = std::min(stamp.born_on_node, data_.time());
      stamp.born_on_client = std::min(stamp.born_on_client, check.wall_time);
    }
    stamp.watched = std::max(stamp.watched, check.watched);
  }
  data_.set(stamp_key, fmt::format(FMT_COMPILE("{} {} {} {} {} {} {}"), stamp.id, history, stamp.wiped ? 1 : 0,
                                   stamp.dated_at, stamp.born_on_node, stamp.born_on_client, stamp.watched.count()));
  return stamp;
}

core::Health MemoryNode::check_health(const core::Check& check, core::NodeTime now) {
  // Redis subtracts whole seconds.
  core::Health health{now, {{.run_id = run_id, .uptime_seconds = (now / 1'000'000) - (started / 1'000'000)}}};
  if (!has_scripts) {
    health.script_is_unloaded = true;
    return health;
  }
  if (check.new_stamp != 0) {
    health.stamp = keep_stamp(check);
  }
  for (auto& [until, text] : latest(data_, notes_key, 32)) {
    core::StoredNote& note = health.notes.emplace_back(core::StoredNote{std::move(text), Millis(until - data_.time())});
    for (auto& [its_until, host] : latest(data_, side_key("note:", note.text), 8)) {
      note.hosts.push_back(std::move(host));
    }
  }
  if (!check.note.empty()) {
    add_until(data_, notes_key, check.note, check.note_life);
    add_until(data_, side_key("note:", check.note), check.host, check.note_life);
  }
  return health;
}

}  // namespace redlock::testing
