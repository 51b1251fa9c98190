#pragma once

#include "calls/call.hpp"

namespace redlock::core {

/// A client's last call. It ends all other calls and all leases, and then waits for the nodes to answer the last
/// releases and clean-ups. It does not wait for a frozen minority.
class Closing final : public VoidCall {
 public:
  void begin() override;
  void advance() override;
  void close() override {}

 private:
  Instant deadline_;
};

}  // namespace redlock::core
