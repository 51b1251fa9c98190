#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "client/call.hpp"
#include "client/transport.hpp"

namespace redlock::client {

/// The calls on their way to the I/O thread, which empties it in every turn.
class Inbox {
 public:
  explicit Inbox(Transport& transport) : transport_(transport) {}

  /// Returns the call if the inbox has been sealed. With `seal`, this call is the last.
  std::unique_ptr<Call> put(std::unique_ptr<Call> call, bool seal = false) {
    std::unique_lock lock(mutex_);
    if (sealed_) {
      return call;
    }
    sealed_ = seal;
    const bool was_empty = calls_.empty();
    calls_.push_back(std::move(call));
    lock.unlock();
    if (was_empty) {
      transport_.interrupt();
    }
    return nullptr;
  }

  /// `calls` must be empty. Swapping lets both sides keep their capacity.
  void take(std::vector<std::unique_ptr<Call>>& calls) {
    const std::scoped_lock lock(mutex_);
    calls.swap(calls_);
  }

 private:
  Transport& transport_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Call>> calls_;
  bool sealed_ = false;
};

}  // namespace redlock::client
