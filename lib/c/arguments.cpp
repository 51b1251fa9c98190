#include "c/arguments.hpp"

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

namespace redlock::c {

void refuse_null(const char* what) {
  throw std::invalid_argument(fmt::format("{} is NULL. Pass a valid pointer.", what));
}

// A negative length from C arrives as a huge size, which must not be used to read memory. The bound is far above every
// limit of the library, so it refuses no valid argument.
void check_size(std::size_t size, const char* what) {
  constexpr std::size_t largest = 1 << 24;
  if (size > largest) {
    throw std::invalid_argument(
        fmt::format("the size of {} is {}. Pass its true size, which is at most {}.", what, size, largest));
  }
}

std::string_view bytes_in(redlock_bytes bytes, const char* what) {
  check_size(bytes.size, what);
  return {&given(bytes.data, what), bytes.size};
}

std::string_view string_in(const char* string, const char* what) { return &given(string, what); }

}  // namespace redlock::c

redlock_bytes redlock_text(const char* string) { return {string, string == nullptr ? 0 : std::strlen(string)}; }
