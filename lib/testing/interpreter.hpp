#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "testing/wire.hpp"

struct lua_State;

namespace redlock::testing {

/// Lua 5.1 as Redis embeds it. A script can set no global and has no source of randomness, so one run leaves nothing
/// for the next, and any number of nodes can share an interpreter. It is not thread-safe.
class Interpreter {
 public:
  struct Script {
    std::string sha1;
    int function = 0;  ///< Its place in Lua's registry.
  };

  /// Runs the command of a `redis.call`.
  using Commands = std::function<void(Words, Replies&)>;
  using LineListener = std::function<void(std::string_view sha1, int line)>;

  Interpreter();
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() = default;

  /// Hashes and compiles each source only once. For one that does not compile, it writes an error and returns null.
  const Script* compile(std::string_view source, Replies& out);

  void run(const Script& script, Words keys, Words arguments, const Commands& commands, Replies& out);

  /// Reports each line that a script reaches from now on, which slows scripts down. An empty listener ends that.
  void listen_to_lines(LineListener listener);

 private:
  template <bool raises_errors>
  static int call(lua_State* lua);

  std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
  std::map<std::string, Script, std::less<>> scripts_;  ///< By their source.
  LineListener line_listener_;

  // Lua raises errors with longjmp, which would skip the destructors of locals in `call`. So these are members.
  const Commands* commands_ = nullptr;
  std::vector<std::string_view> words_;
  Replies reply_;
};

}  // namespace redlock::testing
