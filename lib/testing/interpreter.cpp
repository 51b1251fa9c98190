#include "testing/interpreter.hpp"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <lua.hpp>
#include <new>

namespace redlock::testing {
namespace {

// Its arguments are the functions behind `redis.call` and `redis.pcall`. A memory node has no ACL to deny a command.
constexpr const char* prelude = R"lua(
  local call, pcall = ...
  redis = {call = call, pcall = pcall, acl_check_cmd = function() return true end}
  KEYS, ARGV, math.random, math.randomseed, dofile, loadfile = {}, {}
  local function refuse(_, name) error("a script may not use the global '" .. tostring(name) .. "'", 2) end
  setmetatable(_G, {__index = refuse, __newindex = refuse})
)lua";

// Lua hands the allocator's context to every callback, so the interpreter's address is kept there.
Interpreter& interpreter_of(lua_State* lua) {
  void* context = nullptr;
  lua_getallocf(lua, &context);
  return *static_cast<Interpreter*>(context);
}

std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* const text = lua_tolstring(lua, index, &size);
  return {text, size};
}

void push_text(lua_State* lua, std::string_view text) { lua_pushlstring(lua, text.data(), text.size()); }

void set_global_list(lua_State* lua, const char* name, Words words) {
  lua_createtable(lua, static_cast<int>(words.size()), 0);
  for (int index = 0; const std::string_view word : words) {
    push_text(lua, word);
    lua_rawseti(lua, -2, ++index);
  }
  lua_setglobal(lua, name);
}

/// Removes a reply from `bytes`, and pushes it as a Lua value. Nil becomes false, and a status or an error a table.
void push_reply(lua_State* lua, std::string_view& bytes) {  // NOLINT(misc-no-recursion): replies nest.
  const char type = bytes.front();
  if (bytes.starts_with("$-1")) {
    take_header(bytes);
    lua_pushboolean(lua, 0);
  } else if (type == '$') {
    push_text(lua, take_string(bytes));
  } else if (type == ':') {
    lua_pushnumber(lua, static_cast<double>(take_header(bytes)));
  } else if (type == '*') {
    const auto size = static_cast<int>(take_header(bytes));
    lua_createtable(lua, size, 0);
    for (int index = 1; index <= size; ++index) {
      push_reply(lua, bytes);
      lua_rawseti(lua, -2, index);
    }
  } else {
    lua_createtable(lua, 0, 1);
    const std::string_view line = core::take_field(bytes, '\n');
    push_text(lua, line.substr(1, line.size() - 2));
    lua_setfield(lua, -2, type == '+' ? "ok" : "err");
  }
}

/// The string in a field of the table on top of the stack, if it has one.
std::optional<std::string_view> text_in_field(lua_State* lua, const char* name) {
  lua_getfield(lua, -1, name);
  const auto text = lua_type(lua, -1) == LUA_TSTRING ? std::optional(text_at(lua, -1)) : std::nullopt;
  lua_pop(lua, 1);
  return text;
}

/// Pops a Lua value, and writes it as a reply. A number loses its fraction, and an array ends at its first nil.
void pop_reply(lua_State* lua, Replies& out) {  // NOLINT(misc-no-recursion): tables nest.
  const int type = lua_type(lua, -1);
  if (type == LUA_TSTRING) {
    out.string(text_at(lua, -1));
  } else if (type == LUA_TNUMBER) {
    const double number = lua_tonumber(lua, -1);
    out.integer(std::abs(number) < 0x1p63 ? static_cast<std::int64_t>(number)
                                          : std::numeric_limits<std::int64_t>::min());
  } else if (type != LUA_TTABLE || lua_checkstack(lua, 2) == 0) {
    const bool is_true = type == LUA_TBOOLEAN && lua_toboolean(lua, -1) != 0;
    is_true ? out.integer(1) : out.nil();
  } else if (const auto error = text_in_field(lua, "err")) {
    out.error(*error);
  } else if (const auto status = text_in_field(lua, "ok")) {
    out.status(*status);
  } else {
    int size = 0;
    for (; lua_rawgeti(lua, -1, size + 1), !lua_isnil(lua, -1); ++size) {
      lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    out.array(static_cast<std::size_t>(size));
    for (int index = 1; index <= size; ++index) {
      lua_rawgeti(lua, -1, index);
      pop_reply(lua, out);
    }
  }
  lua_pop(lua, 1);
}

/// Pops what a script has raised, and writes it as an error. The error of a `redis.call` is a table already.
void pop_error(lua_State* lua, Replies& out) {
  const auto of_command = lua_istable(lua, -1) ? text_in_field(lua, "err") : std::nullopt;
  out.error(of_command ? std::string(*of_command) : "ERR " + std::string(text_at(lua, -1)));
  lua_pop(lua, 1);
}

}  // namespace

Interpreter::Interpreter() : lua_(luaL_newstate(), lua_close) {
  lua_State* const lua = lua_.get();
  if (!lua) {
    throw std::bad_alloc();
  }
  lua_setallocf(lua, lua_getallocf(lua, nullptr), this);
  for (const lua_CFunction open : {luaopen_base, luaopen_table, luaopen_string, luaopen_math}) {
    lua_pushcfunction(lua, open);
    lua_call(lua, 0, 0);
  }
  luaL_loadstring(lua, prelude);
  lua_pushcfunction(lua, call<true>);
  lua_pushcfunction(lua, call<false>);
  lua_call(lua, 2, 0);
}

const Interpreter::Script* Interpreter::compile(std::string_view source, Replies& out) {
  if (const auto known = scripts_.find(source); known != scripts_.end()) {
    return &known->second;
  }
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(source.data()), source.size(), digest.data());
  const std::string sha1 = fmt::format("{:02x}", fmt::join(digest, ""));
  if (luaL_loadbuffer(lua_.get(), source.data(), source.size(), ("=" + sha1).c_str()) != 0) {
    pop_error(lua_.get(), out);
    return nullptr;
  }
  return &scripts_.emplace(source, Script{sha1, luaL_ref(lua_.get(), LUA_REGISTRYINDEX)}).first->second;
}

void Interpreter::run(const Script& script, Words keys, Words arguments, const Commands& commands, Replies& out) {
  lua_State* const lua = lua_.get();
  commands_ = &commands;
  set_global_list(lua, "KEYS", keys);
  set_global_list(lua, "ARGV", arguments);
  lua_rawgeti(lua, LUA_REGISTRYINDEX, script.function);
  lua_pcall(lua, 0, 1, 0) == 0 ? pop_reply(lua, out) : pop_error(lua, out);
}

template <bool raises_errors>
int Interpreter::call(lua_State* lua) {
  Interpreter& self = interpreter_of(lua);
  self.words_.clear();
  self.reply_.bytes.clear();
  const int count = lua_gettop(lua);
  for (int index = 1; index <= count && lua_isstring(lua, index) != 0; ++index) {
    // Lua itself would print a number with only 14 digits.
    if (lua_type(lua, index) == LUA_TNUMBER) {
      std::array<char, 32> text{};
      const auto end =
          std::to_chars(text.begin(), text.end(), lua_tonumber(lua, index), std::chars_format::general, 17);
      push_text(lua, {text.data(), end.ptr});
      lua_replace(lua, index);
    }
    self.words_.push_back(text_at(lua, index));
  }
  count > 0 && std::ssize(self.words_) == count
      ? (*self.commands_)(self.words_, self.reply_)
      : self.reply_.error("ERR Lua redis lib command arguments must be strings or integers");
  std::string_view bytes = self.reply_.bytes;
  push_reply(lua, bytes);
  return raises_errors && self.reply_.bytes.starts_with('-') ? lua_error(lua) : 1;
}

void Interpreter::listen_to_lines(LineListener listener) {
  line_listener_ = std::move(listener);
  const lua_Hook hook = [](lua_State* lua, lua_Debug* place) {
    lua_getinfo(lua, "S", place);
    interpreter_of(lua).line_listener_(std::string_view(place->source).substr(1), place->currentline);
  };
  lua_sethook(lua_.get(), hook, line_listener_ ? LUA_MASKLINE : 0, 0);
}

}  // namespace redlock::testing
