#pragma once

#include <charconv>
#include <stdexcept>
#include <string>

namespace example {

/// Reads a whole number from `least` to `most`, or throws.
inline int parse_number(const std::string& what, const std::string& text, int least, int most) {
  int number = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc{} || end != last || number < least || number > most) {
    throw std::invalid_argument(what + " must be a whole number from " + std::to_string(least) + " to " +
                                std::to_string(most));
  }
  return number;
}

}  // namespace example
