#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config.hpp"
#include "core/messages.hpp"

namespace redlock::testing {

/// The value of a key that readers hold.
inline constexpr std::string_view readers_marker = "__redlock__:readers";

inline constexpr std::string_view pace_channel = "__redlock__:wake:all";

inline std::string side_key(std::string_view kind, std::string_view name = {}) {
  std::string key;
  key.reserve(core::side_namespace.size() + kind.size() + name.size());
  key.append(core::side_namespace).append(kind).append(name);
  return key;
}

inline std::string pool_of(const core::Bid& bid) { return side_key("permit:", bid.names.front() + ":"); }

inline std::vector<std::string> keys_of(const core::Bid& bid) {
  if (bid.kind != core::Kind::permit) {
    return {bid.names.begin(), bid.names.end()};
  }
  std::vector<std::string> keys;
  keys.reserve(bid.places->size());
  for (const int place : *bid.places) {
    keys.push_back(pool_of(bid) + std::to_string(place));
  }
  return keys;
}

}  // namespace redlock::testing
