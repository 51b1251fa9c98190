#pragma once

#include <future>
#include <memory>
#include <optional>

#include "protocol/actions.hpp"

namespace redlock::client {

class Driver;

/// One public call on its way: from the caller to the I/O thread, and from there to whoever wants its result.
/// A blocking call and its callback form differ only in the thread that runs `deliver`.
class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() = default;

  /// On the I/O thread. The call stays pending until the engine ends it, or until `Driver::finish`. It is skipped if
  /// `error` is set.
  virtual void start(Driver& driver) = 0;

  /// On the I/O thread, after `Driver::poll_each_turn`. Returns by when it needs another turn.
  virtual protocol::Instant poll(Driver& /*driver*/) { return protocol::never; }

  /// On the I/O thread, once `error` is final.
  virtual void end(Driver& /*driver*/) {}

  /// Hands the result over. Never on the I/O thread.
  virtual void deliver() {}

  /// Whether the call holds user code, which the I/O thread must neither run nor destroy.
  virtual bool has_callback() const { return false; }

  /// Calls that free something, or only look, are taken even by an overloaded client.
  virtual bool adds_load() const { return false; }

  protocol::Id id = 0;
  std::optional<Error> error;

  /// Set if the caller's own thread waits to get the call back.
  std::optional<std::promise<std::unique_ptr<Call>>> blocked_caller;
};

}  // namespace redlock::client
