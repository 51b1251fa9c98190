#include "sim/node_pair.hpp"

#include <fmt/ranges.h>
#include <hiredis.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>

#include "base/text.hpp"
#include "redis/errors.hpp"
#include "redis/info.hpp"
#include "support/eventually.hpp"

namespace redlock::sim {
namespace {

using redis::Value;

void require_same(std::string_view what, const std::string& real, const std::string& memory) {
  if (real != memory) {
    throw std::runtime_error(fmt::format("{:.2000}\n  Redis:  {}\n  memory: {}", what, real, memory));
  }
}

std::string bytes_of(const NodePair::Words& words) {
  redis::Writer out;
  for (const std::string& word : words) {
    out.add({word});
  }
  out.end();
  return std::string(out.bytes());
}

void read_values(redis::Reader& reader, std::string_view bytes, std::vector<Value>& values) {
  reader.feed(bytes);
  while (const Value* const value = reader.next()) {
    values.push_back(*value);
  }
}

std::vector<Value> values_in(std::string_view bytes) {
  redis::Reader reader;
  std::vector<Value> values;
  read_values(reader, bytes, values);
  return values;
}

// Of INFO, only what a client reads is compared. Uptime is left out, since the server started on a real clock.
std::string comparable_string(const std::string& text) {
  if (const std::optional<core::ServerInfo> info = redis::parse_info(text)) {
    return fmt::format("INFO {} {} {} {} {}", info->run_id, info->replica, info->cluster, info->eviction_policy,
                       info->replicas);
  }
  if (text.starts_with("# Commandstats") || text.starts_with("cmdstat_")) {
    const auto [flushes, swaps, role_changes] = redis::parse_risky_calls(text);
    return flushes + swaps + role_changes == 0 ? "" : fmt::format("calls {} {} {}", flushes, swaps, role_changes);
  }
  // Some servers print a round score with an exponent.
  const auto number = text.find("e+") == std::string::npos ? std::nullopt : core::number_in<double>(text);
  return number ? fmt::format("{:.0f}", *number) : text;
}

// The reply as text, without what differs between versions of Redis.
std::string comparable(const Value& value, core::NodeTime now) {  // NOLINT(misc-no-recursion): replies nest.
  if (value.is_error()) {
    return value.text.starts_with("NOSCRIPT")
               ? "NOSCRIPT"
               : fmt::format("error of kind {}", static_cast<int>(redis::trouble_in(value.text)));
  }
  if (redis::parse_time(value).value_or(0) / 1000 == now / 1000) {
    return "this millisecond";
  }
  std::string text = value.type == Value::Type::integer ? std::to_string(value.integer) : comparable_string(value.text);
  for (const Value& element : value.elements) {
    text += comparable(element, now) + ' ';
  }
  constexpr std::array types{"nil", "integer", "status", "string", "error", "array"};
  return fmt::format("{}({})", types.at(static_cast<std::size_t>(value.type)), text);
}

template <class Send>
NodePair::Words follow_cursor(Send send) {
  NodePair::Words rows;
  std::string cursor = "0";
  do {
    const std::vector<Value> page = send(cursor).at(0).elements;
    cursor = page.at(0).text;
    // SCAN has its rows in an array of their own, and the listing script has them after the cursor.
    const bool is_nested = page.size() == 2 && page[1].type == Value::Type::array;
    for (const Value& row : is_nested ? std::span(page[1].elements) : std::span(page).subspan(1)) {
      rows.push_back(row.text);
    }
  } while (cursor != "0" && !cursor.empty());
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

NodePair::NodePair()
    : server_({.environment = {"LD_PRELOAD=" SET_CLOCK, "CLOCK_FILE=" + write_clock()}}),
      admin_(server_.connect()),
      subscriber_(server_.connect()),
      connection_(redisConnectUnix(server_.socket_path().c_str()), redisFree) {
  require_same("the clock", admin_.command({"TIME"}).elements.at(0).text, std::to_string(now_ / 1'000'000));
  memory_.run_id = redis::info_field(admin_.command({"INFO", "server"}).text, "run_id");
}

std::string NodePair::write_clock() const {
  std::string path = dir_.path() + "/clock";
  std::filesystem::rename(dir_.write("next", std::to_string(now_)), path);
  return path;
}

void NodePair::pass(core::Millis span) {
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

std::vector<Value> NodePair::send_to_server(std::string_view commands, std::size_t count) {
  redisAppendFormattedCommand(connection_.get(), commands.data(), commands.size());
  for (int sent = 0; sent == 0 && redisBufferWrite(connection_.get(), &sent) == REDIS_OK;) {
  }
  redis::Reader reader;
  std::vector<Value> values;
  for (std::array<char, 4096> bytes{}; values.size() < count;) {
    const ssize_t size = read(connection_->fd, bytes.data(), bytes.size());
    if (size <= 0 || reader.broken()) {
      throw std::runtime_error("Redis gave no reply that can be read");
    }
    read_values(reader, {bytes.data(), static_cast<std::size_t>(size)}, values);
  }
  return values;
}

std::vector<Value> NodePair::send(std::string_view commands) {
  const testing::MemoryNode::Output output = memory_.execute(commands, now_);
  const Value memory{.type = Value::Type::array, .elements = values_in(output.replies)};
  Value real{.type = Value::Type::array, .elements = send_to_server(commands, memory.elements.size())};
  require_same(commands, comparable(real, now_), comparable(memory, now_));

  // The answer to a PING comes after all that was published before it.
  std::string heard;
  for (auto words = subscriber_.command({"PING"}).elements; words.size() == 3; words = subscriber_.read().elements) {
    heard += fmt::format("{} {}; ", words[1].text, words[2].text);
  }
  std::string published;
  for (const auto& [channel, text] : output.messages) {
    published += fmt::format("{} {}; ", channel, text);
  }
  require_same(commands, heard, published);
  messages_heard_ += output.messages.size();
  return std::move(real.elements);
}

Value NodePair::command(const Words& words) { return send(bytes_of(words)).at(0); }

NodePair::Words NodePair::list(const std::function<Words(const std::string&)>& page_at) {
  Words real = follow_cursor([&](const std::string& cursor) { return send_to_server(bytes_of(page_at(cursor)), 1); });
  const Words memory = follow_cursor(
      [&](const std::string& cursor) { return values_in(memory_.execute(bytes_of(page_at(cursor)), now_).replies); });
  require_same(bytes_of(page_at("0")), fmt::to_string(fmt::join(real, "; ")), fmt::to_string(fmt::join(memory, "; ")));
  return real;
}

// For each key, either GET or ZCARD fails, which compares its type too.
void NodePair::compare_data() {
  redis::Writer out;
  for (const std::string& key : list([](const std::string& cursor) { return Words{"SCAN", cursor, "COUNT", "500"}; })) {
    out.end({"GET", key});
    out.end({"ZCARD", key});
    out.end({"PTTL", key});
    // A whole large set would be more than a `Reader` takes in one reply.
    for (std::size_t rank = 0; rank < data().members(key).size(); rank += 10'000) {
      out.end({"ZRANGE", key, std::to_string(rank), std::to_string(rank + 9'999), "WITHSCORES"});
    }
  }
  if (!out.bytes().empty()) {
    send(out.bytes());
  }
}

void NodePair::subscribe(const std::string& channel, bool wanted) {
  subscriber_.command({wanted ? "SUBSCRIBE" : "UNSUBSCRIBE", channel});
  if (wanted) {
    memory_.channels.insert(channel);
  } else {
    memory_.channels.erase(channel);
  }
}

void NodePair::flush() {
  admin_.command({"FLUSHDB"});
  data() = {};
  ++memory_.calls["flushdb"];
}

void NodePair::swap_other_databases() {
  admin_.command({"SWAPDB", "1", "2"});
  ++memory_.calls["swapdb"];
}

}  // namespace redlock::sim
