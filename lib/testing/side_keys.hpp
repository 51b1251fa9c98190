#pragma once

#include <string>
#include <string_view>

#include "core/config.hpp"

namespace redlock::testing {

/// The value of a key that readers hold.
inline constexpr std::string_view readers_marker = "__redlock__:readers";

inline std::string side_key(std::string_view kind, std::string_view name = {}) {
  std::string key;
  key.reserve(core::side_namespace.size() + kind.size() + name.size());
  key.append(core::side_namespace).append(kind).append(name);
  return key;
}

}  // namespace redlock::testing
