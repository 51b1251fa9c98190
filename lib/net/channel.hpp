#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "net/failure.hpp"

namespace redlock::net {

/// Moves bytes over a connected, non-blocking socket, which it does not own.
class Channel {
 public:
  virtual ~Channel() = default;

  /// Each returns how many bytes it moved: 0 if it would block. The peer's close is a failure.
  virtual Outcome<std::size_t> read(std::span<char> buffer) = 0;
  virtual Outcome<std::size_t> write(std::string_view bytes) = 0;

  /// After a write of 0 bytes: whether it waits for the peer to speak, and not for room in the socket.
  virtual bool write_awaits_input() const { return false; }
};

std::unique_ptr<Channel> plain_channel(int fd);

/// The failure that an `errno` stands for. 0 is the peer's close.
Failure socket_failure(int error);

}  // namespace redlock::net
