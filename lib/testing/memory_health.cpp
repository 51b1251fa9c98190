// How a `MemoryNode` answers a health check. It follows check.lua and its parts, and the reasons are given there.

#include <fmt/compile.h>

#include <algorithm>

#include "core/refusal.hpp"
#include "core/text.hpp"
#include "testing/memory_node.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

using core::Millis;

constexpr std::string_view stamp_key = "__redlock__:stamp";
constexpr std::string_view checks_key = "__redlock__:checks";
constexpr std::string_view floors_key = "__redlock__:floors";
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

core::Stamp read_stamp(Keyspace& data) {
  const std::string* const stored = data.get(stamp_key);
  std::string_view text = stored ? *stored : std::string_view();
  const std::uint64_t id = core::number_in<std::uint64_t>(core::take_field(text, ' ')).value_or(0);
  const std::string_view history = core::take_field(text, ' ');
  std::int64_t last = 0;
  for (int field = 0; field < 5 && last >= 0; ++field) {
    last = core::take_number(text, ' ');
  }
  return id == 0 || last < 0 ? core::Stamp{} : core::Stamp{id, std::string(history), Millis(last)};
}

std::string id_of(const core::Rules& rules) { return fmt::format(FMT_COMPILE("{:016x}"), rules.client); }

core::CheckCount read_checks(Keyspace& data, const std::string& client) {
  return {.now = data.zscore(checks_key, "*").value_or(0),
          .own = data.zscore(checks_key, client).value_or(data.zscore(checks_key, "").value_or(0))};
}

void count_check(Keyspace& data, const std::string& client, core::Health& health) {
  constexpr std::size_t max_clients = 4096;
  const std::int64_t count = health.checks_before.now + 1;
  health.checks_after = {count, count};
  data.zadd(checks_key, count, "*");
  data.zadd(checks_key, count, client);
  if (data.members(checks_key).size() > max_clients) {
    data.zrem(checks_key, data.members(checks_key).begin()->second);
    const Keyspace::Member highest = *data.members(checks_key).begin();
    data.zrem(checks_key, highest.second);
    data.zadd(checks_key, highest.first, "");
  }
}

core::NodeTime highest_floor(Keyspace& data) {
  const std::set<Keyspace::Member>& floors = data.members(floors_key);
  const auto found = std::ranges::find_if(floors.rbegin(), floors.rend(), core::leaves_room, &Keyspace::Member::first);
  return found == floors.rend() ? 0 : found->first;
}

void raise_floors(Keyspace& data, core::NodeTime floor) {
  if (floor > data.zscore(floors_key, "").value_or(0)) {
    data.zadd(floors_key, floor, "");
    data.zrem_below(floors_key, floor);
  }
}

}  // namespace

core::Memory MemoryNode::read_memory(const core::Rules& rules) {
  return {.stamp = read_stamp(data_).id, .checks = read_checks(data_, id_of(rules))};
}

void MemoryNode::stamp_long_ago(core::NodeTime now) {
  data(now).set(stamp_key, fmt::format("1 {}:{} 1 0 0 0 {}", run_id, risky_calls.swaps + risky_calls.role_changes,
                                       Millis(std::chrono::days(2)).count()));
}

core::Stamp MemoryNode::keep_stamp(const core::Check& check) {
  core::Stamp stamp = read_stamp(data_);
  if (check.new_stamp.id != 0 && stamp.id == check.void_stamp) {
    data_.set(stamp_key, fmt::format("{} {} 1 0 0 0 0", check.new_stamp.id, check.new_stamp.history));
    return check.new_stamp;
  }
  if (stamp.id != 0 && stamp.id == check.known_stamp) {
    raise_floors(data_, check.floor);
    if (check.watched > stamp.watched) {
      stamp.watched = check.watched;
      const std::string& text = *data_.get(stamp_key);
      data_.set(stamp_key, text.substr(0, text.rfind(' ') + 1) + std::to_string(stamp.watched.count()));
    }
  }
  return stamp;
}

core::Health MemoryNode::check_health(const core::Batch& batch, core::NodeTime now) {
  const auto& check = std::get<core::Check>(*batch.commands.front().arguments);
  // Redis subtracts whole seconds.
  core::Health health{now, {{.run_id = run_id, .uptime_seconds = (now / 1'000'000) - (started / 1'000'000)}}};
  health.risky_calls = batch.rules.reads_stamp ? risky_calls : core::RiskyCalls{};
  if (!has_scripts) {
    health.script_is_unloaded = true;
    return health;
  }
  if (batch.rules.reads_stamp) {
    health.has_script_reply = true;
    health.stamp = read_stamp(data_);
    health.checks_before = health.checks_after = read_checks(data_, id_of(batch.rules));
    if (check.known_stamp == 0 || health.stamp.id != check.known_stamp ||
        !health.checks_before.is_behind(check.known_checks)) {
      health.stamp = keep_stamp(check);
      count_check(data_, id_of(batch.rules), health);
    }
    health.highest_floor = highest_floor(data_);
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
