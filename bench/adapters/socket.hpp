#pragma once

#include <span>
#include <string>
#include <string_view>

#include "net/descriptor.hpp"

namespace redlock::bench {

/// The port of "127.0.0.1:port" or "localhost:port", with or without "redis://". Other addresses throw.
int loopback_port(const std::string& address);

/// A blocking connection to a loopback port. Every failure throws.
class Socket {
 public:
  explicit Socket(const std::string& address);

  int descriptor() const { return descriptor_.get(); }
  void send(std::string_view bytes) const;

  /// Waits for some bytes, and returns the part of `buffer` that they fill.
  std::string_view receive(std::span<char> buffer) const;

 private:
  net::Descriptor descriptor_;
};

}  // namespace redlock::bench
