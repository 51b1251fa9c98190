#pragma once

#include <fcntl.h>

#include <array>
#include <string>

#include "net/descriptor.hpp"
#include "net/failure.hpp"

namespace redlock::net {

/// Stops reading once it has `enough` bytes. It blocks for good on a hung mount, or on a FIFO with no writer.
inline Outcome<std::string> read_file(const std::string& path, std::size_t enough) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  for (std::array<char, 16384> buffer{}; bytes.size() < enough;) {
    const ssize_t size = file.get() < 0 ? -1 : read(file.get(), buffer.data(), buffer.size());
    if (size < 0) {
      return tl::unexpected(Failure{std::generic_category().message(errno), true});
    }
    if (size == 0) {
      break;
    }
    bytes.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return bytes;
}

}  // namespace redlock::net
