#pragma once

// For text that a person has typed.

#include <algorithm>
#include <cctype>
#include <string_view>

#include "core/text.hpp"

namespace redlock::detail {

using core::trimmed;

/// `word` is in lower case, and `typed` in any.
inline bool is_word(std::string_view typed, std::string_view word) {
  return std::ranges::equal(typed, word, {}, [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
}

}  // namespace redlock::detail
