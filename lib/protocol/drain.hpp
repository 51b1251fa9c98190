#pragma once

#include "protocol/context.hpp"

namespace redlock::protocol {

/// The end of a client: waits for the nodes to answer its last releases and clean-ups, but not for a frozen minority.
class Drain final : public Machine {
 public:
  Drain(Context& context, Id id) : Machine(context, id), deadline_(context.now + context.config.node_timeout) {}

  void advance() override;
  void close() override {}

 private:
  Instant deadline_;
};

}  // namespace redlock::protocol
