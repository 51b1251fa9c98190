#pragma once

// For text that a person has typed.

#include <algorithm>
#include <cctype>
#include <string_view>

namespace redlock::detail {

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

/// `word` is in lower case, and `typed` in any.
inline bool is_word(std::string_view typed, std::string_view word) {
  return std::ranges::equal(typed, word, {}, [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
}

}  // namespace redlock::detail
