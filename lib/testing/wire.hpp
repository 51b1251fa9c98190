#pragma once

// The server's side of RESP. It reads only what this library has written, and so trusts its input.

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace redlock::testing {

/// A command's name and its arguments.
using Words = std::span<const std::string_view>;

/// Removes an integer, or the header of a string or an array, from `bytes`, and returns its number.
inline std::int64_t take_header(std::string_view& bytes) {
  std::int64_t number = 0;
  bytes = {std::from_chars(bytes.begin() + 1, bytes.end(), number).ptr + 2, bytes.end()};
  return number;
}

/// Removes a string that is not nil from `bytes`, and returns its text.
inline std::string_view take_string(std::string_view& bytes) {
  const auto size = static_cast<std::size_t>(take_header(bytes));
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size + 2);
  return text;
}

/// Gathers replies. The elements of an array follow the call to `array`.
struct Replies {
  std::string bytes{};

  void nil() { bytes += "$-1\r\n"; }
  void status(std::string_view words) { line('+', words); }
  void error(std::string_view words) { line('-', core::printable(words)); }
  void integer(std::int64_t number) { header(':', number); }
  void array(std::size_t size) { header('*', static_cast<std::int64_t>(size)); }

  void string(std::string_view text) {
    header('$', std::ssize(text));
    end_with(text);
  }

  void digits(std::int64_t number) { string(text_of(fmt::format_int(number))); }

 private:
  static std::string_view text_of(const fmt::format_int& number) { return {number.data(), number.size()}; }
  void header(char type, std::int64_t number) { line(type, text_of(fmt::format_int(number))); }
  void line(char type, std::string_view text) {
    bytes += type;
    end_with(text);
  }
  void end_with(std::string_view text) { (bytes.append(text) += '\r') += '\n'; }
};

}  // namespace redlock::testing
