#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "calls/call.hpp"
#include "runtime/transport.hpp"

namespace redlock::detail {

/// The calls on their way to the I/O thread, which empties it in every turn.
class Inbox {
 public:
  enum class Entry { when_there_is_room, at_once, last };

  explicit Inbox(Transport& transport) : transport_(transport) {}

  /// Takes the call, unless the last one has been put in before.
  bool put(std::shared_ptr<core::Call>& call, Entry entry) {
    std::unique_lock lock(mutex_);
    emptied_.wait(lock, [&] { return calls_.size() < room || entry != Entry::when_there_is_room; });
    if (sealed_) {
      return false;
    }
    sealed_ = entry == Entry::last;
    const bool was_empty = calls_.empty();
    calls_.push_back(std::move(call));
    if (was_empty) {
      lock.unlock();
      transport_.interrupt();
    }
    return true;
  }

  /// `calls` must be empty. Swapping lets both sides keep their capacity.
  void take(std::vector<std::shared_ptr<core::Call>>& calls) {
    const std::scoped_lock lock(mutex_);
    calls.swap(calls_);
    emptied_.notify_all();
  }

 private:
  /// Callers that outrun the I/O thread wait for its next turn. That keeps a turn short, and so no renewal is late.
  static constexpr std::size_t room = 4096;

  Transport& transport_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::vector<std::shared_ptr<core::Call>> calls_;
  bool sealed_ = false;
};

}  // namespace redlock::detail
