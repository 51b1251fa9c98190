#pragma once

#include <cstddef>
#include <memory>
#include <thread>
#include <utility>

#include "redlock/export.hpp"
#include "runtime/worker.hpp"

namespace redlock::detail {

/// Fires each lease's `lost()` in time, however long the stop callbacks of other leases take.
///
/// A stop token runs its callbacks on the thread that fires it. So the one lasting thread only supervises the queue,
/// and starts *runners* that fire the signals and end when none is left. One runner is enough until callbacks hold it
/// up.
class LossSignals {
  class Queue;

 public:
  /// While this many callbacks have not returned, further signals wait for one of them.
  static constexpr std::size_t max_runners = 1024;

  /// How far the signals have got. It may outlive their owner, as the threads do if a callback destroys that.
  class Progress {
   public:
    explicit Progress(std::shared_ptr<Queue> queue) : queue_(std::move(queue)) {}

    /// Waits until no signal waits and no callback runs. In one of those callbacks it returns at once.
    REDLOCK_INTERNAL_API void flush() const;

    bool is_this_thread() const { return queue_.get() == served_here; }

    /// No more signals will come, and all callbacks have returned.
    REDLOCK_INTERNAL_API bool is_over() const;

   private:
    std::shared_ptr<Queue> queue_;
  };

  LossSignals();
  ~LossSignals() { stop(true); }

  /// Leaves `signals` empty. It starts no thread, so that none inherits the signal mask or the priority of the caller.
  void post(Tasks& signals);

  Progress progress() const { return Progress(queue_); }

  bool is_this_thread() const { return queue_.get() == served_here; }

  /// The threads end once they have fired the signals that are left. Only the first call counts.
  void stop(bool wait_for_them);

 private:
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
  REDLOCK_INTERNAL_API static thread_local const Queue* served_here;

  std::shared_ptr<Queue> queue_;
  std::thread supervisor_;
};

}  // namespace redlock::detail
