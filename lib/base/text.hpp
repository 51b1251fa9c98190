#pragma once

// For text that a node has sent or a person has typed, which may be anything.

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace redlock::core {

/// Arbitrary bytes, quoted, escaped and cut short, so that they are safe in a message.
std::string quoted(std::string_view text);

/// A span for a message. It is rounded up, so that waiting this long is enough.
std::string in_seconds(Millis span);

/// The text cut short, and with nothing that a terminal would act on.
inline std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 300));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

inline constexpr std::string_view blanks = " \t\r\n\v\f";

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return lower;
}

/// Nothing unless the whole text is a number.
template <class Number = std::int64_t>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// It reads what std::from_chars does, which libc++ 19 has only for integers.
template <>
inline std::optional<double> number_in<double>(std::string_view text) {
  if (const auto whole = number_in(text)) {
    return static_cast<double>(*whole);
  }
  // strtod would also take a plus sign, blanks and hexadecimal, and would follow the host program's locale.
  if (text.empty() || text.starts_with('+') || text.find_first_of(" \t\r\n\v\fxX") != std::string_view::npos) {
    return std::nullopt;
  }
  static const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", nullptr);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double number = strtod_l(terminated.c_str(), &end, plain);
  return errno == 0 && end == terminated.c_str() + terminated.size() ? std::optional(number) : std::nullopt;
}

/// Removes the first field and its separator from `text`, and returns the field.
inline std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

/// The same for a field that is a number. It is -1 if the field is none.
inline std::int64_t take_number(std::string_view& text, char separator) {
  return number_in(take_field(text, separator)).value_or(-1);
}

/// `words` has spaces between them. One that reads "*part" stands for any word with that part.
inline bool is_among(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    const std::string_view each = take_field(words, ' ');
    if (each.starts_with('*') ? word.find(each.substr(1)) != std::string_view::npos : word == each) {
      return true;
    }
  }
  return false;
}

inline constexpr std::string_view yes_words = "true 1 yes on";
inline constexpr std::string_view no_words = "false 0 no off";

/// Nothing unless the text is one of those, in any letter case.
inline std::optional<bool> switch_in(std::string_view text) {
  const std::string word = lower_case(text);
  if (is_among(yes_words, word)) {
    return true;
  }
  return is_among(no_words, word) ? std::optional(false) : std::nullopt;
}

}  // namespace redlock::core
