#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "base/task.hpp"
#include "redlock/export.hpp"

namespace redlock::detail {

using Tasks = std::vector<std::shared_ptr<core::Task>>;

/// A thread that runs tasks in order, under no lock.
class Worker {
  struct Queue;

 public:
  /// How far the thread has got. It may outlive the worker, as the thread does if a task destroys the worker.
  class Progress {
   public:
    explicit Progress(std::shared_ptr<Queue> queue) : queue_(std::move(queue)) {}

    /// Waits until the tasks posted so far have run, or for `limit`. On the worker's own thread it returns at once.
    REDLOCK_INTERNAL_API void flush(std::chrono::seconds limit = std::chrono::years(100)) const;

    bool is_this_thread() const { return queue_.get() == served_here; }

    /// The worker has stopped, and all its tasks have run.
    REDLOCK_INTERNAL_API bool is_over() const;

   private:
    std::shared_ptr<Queue> queue_;
  };

  Worker(const char* name, std::function<void(std::shared_ptr<core::Task>)> run);

  ~Worker() { stop(true); }

  /// Leaves `tasks` empty. One wake-up serves them all.
  void post(Tasks& tasks);

  Progress progress() const { return Progress(queue_); }

  bool is_this_thread() const { return queue_.get() == served_here; }

  /// The thread ends once it has run the tasks that are left. Only the first call counts.
  void stop(bool wait_for_it);

 private:
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
  REDLOCK_INTERNAL_API static thread_local const Queue* served_here;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

}  // namespace redlock::detail
