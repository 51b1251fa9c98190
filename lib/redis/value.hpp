#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace redlock::redis {

/// A reply, for code that knows nothing of hiredis. Its text is the node's, so escape it before showing it.
struct Value {  // NOLINT(misc-no-recursion): replies nest, to a depth that the reader bounds.
  enum class Type { nil, integer, text, error, array };

  Type type = Type::nil;
  std::int64_t integer = 0;
  std::string text{};
  std::vector<Value> elements{};
};

/// One or more commands, each as its words.
using Commands = std::vector<std::vector<std::string>>;

/// Gets one reply per command, or none at all if the connection ended first.
using OnReplies = std::function<void(std::vector<Value>)>;

}  // namespace redlock::redis
