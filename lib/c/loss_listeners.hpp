#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "net/descriptor.hpp"
#include "redlock/lease.hpp"

namespace redlock::c {

/// The callback and the descriptor through which a C program hears of one lease's loss, or of one
/// partition's end. It is thread-safe.
class LossListeners {
 public:
  void set_callback(const std::stop_token& lost, std::function<void()> callback);

  /// The first call makes the descriptor. Throws `std::system_error` if descriptors have run out.
  int descriptor(const std::stop_token& lost);

  /// Leaks the listeners. A forked child must call this, since their destructors could wait for ever for a callback
  /// that was running on one of the parent's threads.
  void abandon();

 private:
  using Listener = std::stop_callback<std::function<void()>>;

  std::unique_ptr<Listener> exchange_callback(std::unique_ptr<Listener> next);

  std::mutex mutex_;
  net::Descriptor descriptor_;
  std::unique_ptr<Listener> makes_readable_;
  std::unique_ptr<Listener> callback_;
};

/// Only the parent is told of the loss of a lease that was inherited in a fork, so the child would wait for ever.
Result<void> refuse_if_inherited(const Lease& lease);

}  // namespace redlock::c
