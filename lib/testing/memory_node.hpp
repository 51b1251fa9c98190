#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "testing/interpreter.hpp"
#include "testing/keyspace.hpp"

namespace redlock::testing {

/// A small Redis in memory. It takes and gives the bytes of RESP, and runs scripts in Lua. A differential test checks
/// it against a real server. Its times are microseconds since 1970. A copy is a snapshot. It is not thread-safe.
class MemoryNode {
 public:
  struct Message {
    std::string channel;
    std::string text;
  };

  struct Output {
    std::string replies{};
    std::vector<Message> messages{};  ///< What was published to channels that have a subscriber.
  };

  /// What it has run, counted as Redis counts it: a script's commands as well as the call of the script.
  struct Work {
    std::size_t commands = 0;
    std::size_t words = 0;             ///< Those of all the commands.
    std::size_t most_in_a_script = 0;  ///< Commands in one call.
  };

  /// The interpreter must outlive the node.
  explicit MemoryNode(Interpreter& interpreter) : interpreter_(&interpreter) {}

  Work work{};
  std::string run_id{};
  std::int64_t started = 0;
  bool is_replica = false;                        ///< It then refuses every write.
  std::map<std::string, std::int64_t> calls{};    ///< What INFO commandstats reports, by names such as "flushdb".
  std::set<std::string, std::less<>> channels{};  ///< Those that have a subscriber.
  std::map<std::string_view, const Interpreter::Script*> scripts{};  ///< Those that EVALSHA finds, by their SHA-1.

  /// Runs whole commands, in order.
  Output execute(std::string_view commands, std::int64_t now);

  /// The node's data at `now`, to read or to change.
  Keyspace& data(std::int64_t now) {
    now_ = now;
    data_.set_time(now / 1000);
    return data_;
  }

  /// Gives a node that has just started the stamp of one that clients have long used, so that it votes at once.
  void stamp_long_ago(std::int64_t now);

 private:
  const Interpreter::Script* load(std::string_view source, Replies& out);
  void evaluate(Words words, Replies& out);
  void run_basic_command(Words words, Replies& out);
  std::string info(bool of_commands) const;

  Interpreter* interpreter_;
  Keyspace data_;
  std::int64_t now_ = 0;
  std::vector<Message> published_;
};

}  // namespace redlock::testing
