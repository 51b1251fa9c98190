#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

#include "c/handles.hpp"
#include "c/poller.hpp"
#include "net/fork.hpp"

/// A completion queue. It is thread-safe. It counts its owners, which are its handle and each `user` that has not been
/// used up, so that a call can post to it after the handle has been freed.
///
/// A forked child never locks or destroys an inherited queue, since a thread that only the parent has may have held
/// the mutex during the fork.
struct redlock_queue {
 public:
  explicit redlock_queue(std::size_t limit) : limit_(limit) {}

  redlock_queue* add_owner();
  void drop_owner();

  /// Takes over what the completion points to.
  void post(const redlock_completion& completion) noexcept;
  void close() noexcept;

  /// Removes the queue's tag when the handle is freed, since a running call can keep the queue itself alive.
  void leave_poller() noexcept;

  redlock::Result<redlock_completion*> take(std::chrono::milliseconds timeout);
  redlock::Result<void> report_to(const std::shared_ptr<redlock::c::Poller>& poller, std::uint64_t tag);
  redlock::Result<void> post_at(const std::stop_token& signal, redlock_completion_kind kind);
  redlock_cancel* cancel() { return is_inherited() ? nullptr : &cancel_; }

 private:
  struct Free {
    void operator()(redlock_completion* completion) const { redlock_completion_free(completion); }
  };
  using Completions = std::list<std::unique_ptr<redlock_completion, Free>>;

  bool is_inherited() const { return fork_detector_.is_in_child(); }
  bool is_ready() const { return is_closed_ || !completions_.empty(); }
  void unlock_and_wake(std::unique_lock<std::mutex> lock);

  const redlock::net::ForkDetector fork_detector_;
  const std::size_t limit_;
  std::atomic<std::size_t> owners_ = 1;
  redlock_cancel cancel_;

  // No completion is freed under this mutex, since freeing a lease can wait for a callback that is posting here.
  std::mutex mutex_;
  std::condition_variable became_ready_;
  Completions completions_;
  std::uint64_t dropped_ = 0;
  bool is_closed_ = false;
  std::unique_ptr<redlock::c::Poller::Entry> poller_entry_;

  // It is the last member so that it is destroyed first, which waits for a loss that is being posted.
  redlock::c::LossListeners loss_;
};

namespace redlock::c {

inline redlock_completion completion_of(redlock_completion_kind kind) {
  redlock_completion completion{};
  completion.kind = kind;
  return completion;
}

}  // namespace redlock::c
