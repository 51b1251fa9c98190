#include "base/text.hpp"

#include <fmt/format.h>

#include <cstddef>

namespace redlock::core {

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 200;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string in_seconds(Millis span) {
  const auto tenths = (span.count() + 99) / 100;
  return fmt::format("{}.{} s", tenths / 10, tenths % 10);
}

}  // namespace redlock::core
