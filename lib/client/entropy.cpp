#include "client/entropy.hpp"

#include <sys/random.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace redlock::client {

protocol::Entropy system_entropy() {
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

}  // namespace redlock::client
