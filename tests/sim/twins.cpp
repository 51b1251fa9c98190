#include "sim/twins.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <hiredis.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>

#include "redis/commands.hpp"
#include "redis/info.hpp"
#include "sim/describe.hpp"
#include "support/eventually.hpp"
#include "testing/side_keys.hpp"

namespace redlock::sim {
namespace {

using core::Batch;
using core::Reply;
using testing::MemoryNode;

void compare(const std::string& what, const std::string& real, const std::string& memory) {
  if (real != memory) {
    throw std::runtime_error(fmt::format("{}\n  Redis:  {}\n  memory: {}", what, real, memory));
  }
}

std::string list(const std::vector<MemoryNode::Notice>& notices) {
  std::string text;
  for (const auto& [channel, ticket] : notices) {
    text += fmt::format("{} {}; ", channel, ticket);
  }
  return text;
}

std::string in_full(const Reply& reply) {
  std::string text = fmt::format("{}, stamp {}, checks {} {}", describe(reply), reply.memory.stamp,
                                 reply.memory.checks.now, reply.memory.checks.own);
  if (const auto* const health = std::get_if<core::Health>(reply.report.get())) {
    const auto& [id, history, watched] = health->stamp;
    const auto& [flushes, swaps, role_changes] = health->risky_calls;
    text += fmt::format("; {} {} {}; {} {} {}; {} {} {} {}; {}", id, history, watched.count(), flushes, swaps,
                        role_changes, health->checks_before.now, health->checks_before.own, health->checks_after.now,
                        health->checks_after.own, health->highest_floor);
    for (const auto& [note, time_left, hosts] : health->notes) {
      text += fmt::format("; {} {} {}", note, time_left.count(), fmt::join(hosts, ","));
    }
  }
  return text;
}

// Redis promises no order, and chooses its own page size.
template <class Execute>
std::string all_entries(Batch batch, Execute execute) {
  std::vector<std::string> lines;
  do {
    const auto page = std::get<core::Page>(*execute(batch).at(0).report);
    for (const core::Entry& entry : page.entries) {
      lines.push_back(fmt::format("{} {} {} {} {} {} {}", entry.name, static_cast<int>(entry.type), entry.permit,
                                  entry.text, entry.time_left.count(), entry.record_only, entry.payload));
    }
    batch.commands.front().cursor = page.cursor;
  } while (batch.commands.front().cursor != 0);
  std::ranges::sort(lines);
  return fmt::format("{}", fmt::join(lines, "; "));
}

std::string value_of(testing::Keyspace& data, const std::string& key) {
  const std::string* const value = data.get(key);
  std::string text = value ? *value : "";
  for (const auto& [score, name] : data.members(key)) {
    text += fmt::format("{}={} ", name, score);
  }
  return text;
}

std::string value_of(support::RedisClient& client, const std::string& key) {
  if (const support::RedisReply value = client.command({"GET", key}); !value.is_error()) {
    return value.text;
  }
  std::string text;
  const auto words = client.command({"ZRANGE", key, "0", "-1", "WITHSCORES"}).elements;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    text += fmt::format("{}={:.0f} ", words[i].text, std::stod(words[i + 1].text));
  }
  return text;
}

}  // namespace

// Preloaded alone, libfaketime deadlocks with jemalloc.
Twins::Twins()
    : server_({.environment = {fmt::format("LD_PRELOAD={} libc.so.6", FAKETIME_LIBRARY),
                               "FAKETIME_TIMESTAMP_FILE=" + write_clock(), "FAKETIME_NO_CACHE=1",
                               "FAKETIME_DONT_FAKE_MONOTONIC=1", "TZ=UTC"}}),
      admin_(server_.connect()),
      subscriber_(server_.connect()) {
  compare("the clock, which needs libfaketime", admin_.command({"TIME"}).elements.at(0).text,
          std::to_string(now_ / 1'000'000));
  subscribe(std::string(testing::pace_channel), true);
  const std::string info = admin_.command({"INFO", "server"}).text;
  memory_.run_id = redis::info_field(info, "run_id");
  execute({.op = core::Op::load_scripts, .commands = {{.op = core::Op::load_scripts}}});
}

std::string Twins::write_clock() const {
  std::string path = dir_.path() + "/clock";
  const std::tm date = fmt::gmtime(std::time_t{now_ / 1'000'000});
  // The half microsecond survives libfaketime's rounding.
  std::filesystem::rename(dir_.write("next", fmt::format("{:%F %T}.{:06}5\n", date, now_ % 1'000'000)), path);
  return path;
}

void Twins::pass(core::Millis span) {
  now_ += std::chrono::microseconds(span).count();
  // In a key's last millisecond, newer servers may or may not have swept it.
  while (std::ranges::any_of(data().keys(), [&](const std::string& key) { return data().pttl(key) == 0; })) {
    now_ += 1000;
  }
  write_clock();
  // Servers cache the time.
  const auto server_has_it = [&] {
    const auto time = admin_.command({"TIME"}).elements;
    return (std::stoll(time.at(0).text) * 1000) + (std::stoll(time.at(1).text) / 1000) == now_ / 1000;
  };
  if (!support::eventually(server_has_it)) {
    throw std::runtime_error("Redis did not follow the clock");
  }
}

std::vector<Reply> Twins::execute_on_server(const Batch& batch) {
  const std::unique_ptr<redisContext, void (*)(redisContext*)> context(redisConnectUnix(server_.socket_path().c_str()),
                                                                       redisFree);
  redis::Writer out;
  redis::encode(batch, {}, out);
  redisAppendFormattedCommand(context.get(), out.bytes().data(), out.bytes().size());
  for (int sent = 0; sent == 0 && redisBufferWrite(context.get(), &sent) == REDIS_OK;) {
  }
  redis::Reader reader;
  redis::Decoder decoder;
  std::vector<Reply> replies;
  for (std::array<char, 4096> bytes{}; replies.size() < batch.commands.size();) {
    const ssize_t size = read(context->fd, bytes.data(), bytes.size());
    if (size <= 0) {
      throw std::runtime_error("Redis gave no reply");
    }
    reader.feed({bytes.data(), static_cast<std::size_t>(size)});
    while (const redis::Value* const value = reader.next()) {
      if (const std::optional<core::Fault> fault = decoder.decode(batch, *value, replies)) {
        throw std::runtime_error(fault->cause);
      }
    }
  }
  return replies;
}

// The answer to a PING comes after all that was published before it.
std::vector<MemoryNode::Notice> Twins::take_notices() {
  std::vector<MemoryNode::Notice> notices;
  for (auto words = subscriber_.command({"PING"}).elements; words.size() == 3; words = subscriber_.read().elements) {
    notices.push_back({words[1].text, words[2].text});
  }
  return notices;
}

MemoryNode::Result Twins::execute(const Batch& batch) {
  const std::vector<Reply> real = execute_on_server(batch);
  MemoryNode::Result result = memory_.execute(batch, now_);
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    compare(describe(batch.commands[i]), in_full(real.at(i)), in_full(result.replies.at(i)));
  }
  compare("notices", list(take_notices()), list(result.notices));
  return result;
}

std::string Twins::compare_entries(core::Op op, const core::Bid& bid, const core::Rules& rules) {
  const Batch batch{.op = op, .commands = {{.op = op, .bid = std::make_shared<core::Bid>(bid)}}, .rules = rules};
  std::string real = all_entries(batch, [this](const Batch& each) { return execute_on_server(each); });
  compare(describe(batch.commands.front()), real,
          all_entries(batch, [this](const Batch& each) { return memory_.execute(each, now_).replies; }));
  return real;
}

void Twins::compare_data() {
  std::vector<std::string> keys;
  for (const support::RedisReply& key : admin_.command({"KEYS", "*"}).elements) {
    keys.push_back(key.text);
  }
  std::ranges::sort(keys);
  compare("keys", fmt::format("{}", fmt::join(keys, " ")), fmt::format("{}", fmt::join(data().keys(), " ")));
  for (const std::string& key : keys) {
    compare(key, value_of(admin_, key), value_of(data(), key));
    compare("PTTL of " + key, admin_.command({"PTTL", key}).text, std::to_string(data().pttl(key)));
  }
}

void Twins::subscribe(const std::string& channel, bool wanted) {
  subscriber_.command({wanted ? "SUBSCRIBE" : "UNSUBSCRIBE", channel});
  if (wanted) {
    memory_.subscribe(channel);
  } else {
    memory_.unsubscribe(channel);
  }
}

void Twins::allow_publish(bool allowed) {
  admin_.command({"ACL", "SETUSER", "default", allowed ? "+publish" : "-publish"});
  memory_.allow_publish(allowed);
}

void Twins::set(const std::string& key, const std::string& value, std::optional<std::int64_t> ttl) {
  admin_.command({"SET", key, value});
  if (ttl) {
    admin_.command({"PEXPIRE", key, std::to_string(*ttl)});
  }
  data().set(key, value, ttl);
}

void Twins::set_other_type(const std::string& key, std::int64_t ttl) {
  del(key);
  admin_.command({"ZADD", key, "1", "foreign"});
  admin_.command({"PEXPIRE", key, std::to_string(ttl)});
  data().zadd(key, 1, "foreign");
  data().pexpire(key, ttl);
}

void Twins::flush() {
  admin_.command({"FLUSHDB"});
  data() = {};
  ++memory_.risky_calls.flushes;
}

void Twins::swap_other_databases() {
  admin_.command({"SWAPDB", "1", "2"});
  ++memory_.risky_calls.swaps;
}

void Twins::zadd(const std::string& key, std::int64_t score, const std::string& member) {
  admin_.command({"ZADD", key, std::to_string(score), member});
  data().zadd(key, score, member);
}

void Twins::del(const std::string& key) {
  admin_.command({"DEL", key});
  data().del(key);
}

}  // namespace redlock::sim
