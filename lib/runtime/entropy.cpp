#include "runtime/entropy.hpp"

#include <sys/random.h>
#include <sys/types.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <system_error>

namespace redlock::detail {

// The kernel's generator is read in blocks, so that a token rarely costs a system call.
core::Entropy system_entropy() {
  return [block = std::array<std::uint64_t, 512>(), left = std::size_t{0}]() mutable {
    while (left == 0) {
      const ssize_t bytes = getrandom(block.data(), sizeof block, 0);
      if (bytes < 0 && errno != EINTR) {
        throw std::system_error(errno, std::generic_category(), "getrandom");
      }
      left = bytes < 0 ? 0 : static_cast<std::size_t>(bytes) / sizeof block[0];
    }
    return block[--left];
  };
}

}  // namespace redlock::detail
