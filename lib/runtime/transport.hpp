#pragma once

#include <functional>

#include "engine/engine.hpp"

namespace redlock::detail {

/// Where a client's nodes and its clock are: on the network, or in memory for a test.
class Transport {
 public:
  virtual ~Transport() = default;

  // For any thread.

  virtual core::Instant now() const = 0;

  /// The time since 1970.
  virtual core::Duration wall_time() const = 0;

  /// Ends the current `wait`, or the next.
  virtual void interrupt() = 0;

  /// A caller is about to block, which is when a clock that does not run by itself must be moved. `ends_within` waits
  /// for the call's result for at most that much real time.
  virtual void on_blocked(const std::function<bool(core::Duration)>& /*ends_within*/) {}

  // For the I/O thread.

  /// Blocks until a node does something, the engine's deadline comes, or there is an interrupt. It may return sooner.
  /// Only here does it report to the engine.
  virtual void wait(core::Engine& engine) = 0;

  /// Carries out the turn's orders, and sends its batches.
  virtual void carry_out(core::Engine& engine, const core::Turn& turn) = 0;

  /// Drops every connection.
  virtual void stop() = 0;
};

}  // namespace redlock::detail
