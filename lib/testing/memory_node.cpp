#include "testing/memory_node.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "protocol/keys.hpp"
#include "testing/key_commands.hpp"

namespace redlock::testing {
namespace {

constexpr std::int64_t micros_per_second = 1'000'000;

}  // namespace

MemoryNode::Output MemoryNode::execute(std::string_view commands, std::int64_t now) {
  data(now);
  Replies out;
  for (std::vector<std::string_view> words; !commands.empty();) {
    words.resize(static_cast<std::size_t>(take_header(commands)));
    std::ranges::generate(words, [&] { return take_string(commands); });
    if (words.size() >= 3 && (words[0] == "EVALSHA" || words[0] == "EVAL")) {
      const std::size_t before = ++work.commands;
      work.words += words.size();
      evaluate(words, out);
      work.most_in_a_script = std::max(work.most_in_a_script, work.commands - before);
    } else if (words.size() != 3 || words[0] != "SCRIPT" || words[1] != "LOAD") {
      run_basic_command(words, out);
    } else if (const Interpreter::Script* const script = load(words[2], out)) {
      out.string(script->sha1);
    }
  }
  return {std::move(out.bytes), std::exchange(published_, {})};
}

void MemoryNode::stamp_long_ago(std::int64_t now) {
  const std::chrono::milliseconds watched = std::chrono::days(2);
  data(now).set(keys::side_key(keys::stamp), fmt::format("1 {}:0 1 0 0 0 {}", run_id, watched.count()));
}

const Interpreter::Script* MemoryNode::load(std::string_view source, Replies& out) {
  const Interpreter::Script* const script = interpreter_->compile(source, out);
  return script ? scripts[script->sha1] = script : nullptr;
}

void MemoryNode::evaluate(Words words, Replies& out) {
  const std::size_t key_count = core::number_in<std::size_t>(words[2]).value_or(words.size());
  const auto known = scripts.find(words[1]);
  if (key_count > words.size() - 3) {
    out.error("ERR Number of keys can't be greater than number of args");
  } else if (words[0] == "EVALSHA" && known == scripts.end()) {
    out.error("NOSCRIPT No matching script. Please use EVAL.");
  } else if (const Interpreter::Script* const script = words[0] == "EVAL" ? load(words[1], out) : known->second) {
    const auto run_command = [this](Words command, Replies& reply) { run_basic_command(command, reply); };
    interpreter_->run(*script, words.subspan(3, key_count), words.subspan(3 + key_count), run_command, out);
  }
}

// These are the commands that a script may call too.
void MemoryNode::run_basic_command(Words words, Replies& out) {
  ++work.commands;
  work.words += words.size();
  if (words[0] == "TIME") {
    out.array(2);
    out.digits(now_ / micros_per_second);
    out.digits(now_ % micros_per_second);
  } else if (words[0] == "INFO") {
    out.string(info(words.back() == "commandstats"));
  } else if (words[0] == "PUBLISH" && words.size() == 3) {
    const bool is_heard = channels.contains(words[1]);
    if (is_heard) {
      published_.push_back({std::string(words[1]), std::string(words[2])});
    }
    out.integer(is_heard ? 1 : 0);
  } else if (words[0] == "CONFIG" && words.size() == 3 && words[1] == "GET") {
    out.array(0);  // The node has no settings, so no pattern matches one.
  } else if (is_replica && core::is_among("SET DEL *PEXPIRE ZADD *ZREM", words[0])) {
    out.error("READONLY You can't write against a read only replica.");
  } else {
    run_key_command(data_, words, out);
  }
}

std::string MemoryNode::info(bool of_commands) const {
  if (!of_commands) {
    // Redis subtracts whole seconds, so its uptime can be almost a second too high.
    return fmt::format(FMT_COMPILE("run_id:{}\r\nuptime_in_seconds:{}\r\nrole:{}\r\nmaxmemory:0\r\n"), run_id,
                       (now_ / micros_per_second) - (started / micros_per_second), is_replica ? "slave" : "master");
  }
  std::string text;
  for (const auto& [name, count] : calls) {
    text += fmt::format(FMT_COMPILE("cmdstat_{}:calls={}\r\n"), name, count);
  }
  return text;
}

}  // namespace redlock::testing
