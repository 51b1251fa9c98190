#include "sim/script_coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <lua.hpp>
#include <stdexcept>
#include <vector>

#include "base/text.hpp"
#include "redis/scripts.hpp"
#include "sim/server.hpp"

namespace redlock::sim {
namespace {

constexpr auto shipped_scripts = std::to_array<std::pair<std::string_view, const redis::Script*>>({
    {"check", &redis::check_script},
    {"claim", &redis::claim_script},
    {"fence", &redis::fence_script},
    {"inspect", &redis::inspect_script},
    {"release", &redis::release_script},
    {"renew", &redis::renew_script},
    {"revise", &redis::revise_script},
    {"scan", &redis::scan_script},
    {"shorten", &redis::shorten_script},
    {"swap", &redis::swap_script},
    {"sweep", &redis::sweep_script},
    {"unlist", &redis::unlist_script},
    {"watch", &redis::watch_script},
});

struct SourceLine {
  std::string file;
  int number;
  std::string code;

  friend auto operator<=>(const SourceLine&, const SourceLine&) = default;
};

/// Appends the lines of a file, with those of its parts in place of each "--include", as EmbedScript.cmake joins them.
void read_source(std::string_view name, std::vector<SourceLine>& lines) {  // NOLINT(misc-no-recursion): parts nest.
  constexpr std::string_view include = "--include ";
  const std::string file = fmt::format("{}.lua", name);
  std::ifstream stream(SCRIPTS_FOLDER "/" + file);
  int number = 0;
  for (std::string line; std::getline(stream, line);) {
    const std::string_view code = core::trimmed(line);
    ++number;
    code.starts_with(include) ? read_source(code.substr(include.size()), lines)
                              : lines.push_back({file, number, std::string(code)});
  }
}

/// Finds the lines that have instructions. Lua's debug interface gives those only for a function that a run has
/// created, so this reads the compiled chunk, in the format of Lua 5.1's ldump.c.
class CompiledChunk {
 public:
  explicit CompiledChunk(std::string_view source) {
    const std::unique_ptr<lua_State, void (*)(lua_State*)> lua(luaL_newstate(), lua_close);
    const lua_Writer append = [](lua_State* /*lua*/, const void* bytes, std::size_t size, void* to) {
      static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
      return 0;
    };
    if (luaL_loadbuffer(lua.get(), source.data(), source.size(), "") != 0) {
      throw std::runtime_error(lua_tostring(lua.get(), -1));
    }
    lua_dump(lua.get(), append, &bytes_);
    read_function();
  }

  const std::set<int>& lines() const { return lines_; }

 private:
  template <class Number>
  Number take() {
    Number number{};
    std::memcpy(&number, &bytes_.at(std::exchange(at_, at_ + sizeof number)), sizeof number);
    return number;
  }

  template <class Read>
  void read_list(Read read_one) {  // NOLINT(misc-no-recursion): functions nest.
    for (int left = take<int>(); left > 0; --left) {
      read_one();
    }
  }

  void skip_string() { at_ += take<std::size_t>(); }

  void skip_constant() {
    const char type = take<char>();
    if (type == LUA_TSTRING) {
      skip_string();
    }
    at_ += (type == LUA_TNUMBER ? sizeof(lua_Number) : 0) + (type == LUA_TBOOLEAN ? 1 : 0);
  }

  // NOLINTBEGIN(misc-no-recursion): functions nest.
  void read_function() {
    skip_string();                              // The name of its source.
    at_ += (2 * sizeof(int)) + 4;               // Its first and last line, and four counts.
    read_list([&] { take<std::uint32_t>(); });  // Instructions.
    read_list([&] { skip_constant(); });
    read_list([&] { read_function(); });
    read_list([&] { lines_.insert(take<int>()); });
    read_list([&] {  // Local variables, each with where its scope starts and ends.
      skip_string();
      at_ += 2 * sizeof(int);
    });
    read_list([&] { skip_string(); });  // Upvalues.
  }
  // NOLINTEND(misc-no-recursion)

  std::string bytes_;
  std::size_t at_ = 12;  ///< After the header.
  std::set<int> lines_;
};

}  // namespace

ScriptCoverage::ScriptCoverage() {
  for (const auto& [name, script] : shipped_scripts) {
    reached_.emplace(script->sha1, std::set<int>());
  }
  shared_interpreter().listen_to_lines([this](std::string_view sha1, int line) {
    if (const auto script = reached_.find(sha1); script != reached_.end()) {
      script->second.insert(line);
    }
  });
}

ScriptCoverage::~ScriptCoverage() { shared_interpreter().listen_to_lines({}); }

std::string ScriptCoverage::report() const {
  std::map<SourceLine, bool> is_reached;
  for (const auto& [name, script] : shipped_scripts) {
    std::vector<SourceLine> source;
    read_source(name, source);
    if (std::ssize(source) != std::ranges::count(script->source, '\n')) {
      throw std::runtime_error(fmt::format("{}.lua or one of its parts has changed since the build", name));
    }
    const CompiledChunk chunk(script->source);
    for (const int number : chunk.lines()) {
      // Lua puts a return on the last line of every function, even one that always returns earlier.
      if (const SourceLine& line = source.at(static_cast<std::size_t>(number - 1)); line.code != "end") {
        is_reached[line] |= reached_.find(script->sha1)->second.contains(number);
      }
    }
  }
  std::string text;
  for (const auto& [line, reached] : is_reached) {
    text += reached ? "" : fmt::format("{}:{}: {}\n", line.file, line.number, line.code);
  }
  return text;
}

}  // namespace redlock::sim
