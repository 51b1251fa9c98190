#pragma once

#include <functional>
#include <memory>
#include <span>

#include "protocol/engine.hpp"
#include "redis/value.hpp"

namespace redlock::client {

/// Where a client's nodes and its clock are: on the network, or in memory for a test.
class Transport {
 public:
  virtual ~Transport() = default;

  // For any thread.

  virtual protocol::Instant now() const = 0;

  /// Ends the current `wait`, or the next.
  virtual void interrupt() = 0;

  /// A caller is about to block, which is when a clock that does not run by itself must be moved. `ended_within`
  /// waits for the call's result for at most that much real time.
  virtual void on_blocked(const std::function<bool(protocol::Duration)>& /*ended_within*/) {}

  // For one thread at a time.

  /// From here on, what the nodes do is reported to the engine, inside `wait` only.
  virtual void start(protocol::Engine& engine) = 0;
  virtual void send(std::span<const std::shared_ptr<const protocol::Batch>> batches) = 0;
  virtual void reconnect(protocol::Node node) = 0;

  /// Raw commands, which leave with the next `send`. It calls back once, at any time before `stop`, even from inside.
  virtual void ask(protocol::Node node, const redis::Commands& commands, redis::OnReplies done) = 0;

  /// Blocks until a node does something, or `until`, or an interrupt. It may return sooner.
  virtual void wait(protocol::Instant until) = 0;

  /// Drops every connection.
  virtual void stop() = 0;
};

}  // namespace redlock::client
