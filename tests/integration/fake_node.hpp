#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "net/descriptor.hpp"
#include "support/port.hpp"

namespace redlock::support {

/// A loopback server that is not Redis. It answers the first bytes of each connection with fixed ones, and never
/// hangs up by itself.
class FakeNode {
 public:
  explicit FakeNode(std::string answer);
  ~FakeNode();

  std::string address() const { return port_.address(); }

  /// How many connections the client has closed.
  int hang_ups() const { return hang_ups_; }

 private:
  void serve();

  std::string answer_;
  Port port_;
  net::Descriptor listener_;
  std::atomic<int> hang_ups_ = 0;
  std::thread thread_;
};

}  // namespace redlock::support
