#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/task.hpp"
#include "redlock/export.hpp"

namespace redlock::detail {

using Tasks = std::vector<std::shared_ptr<core::Task>>;

/// The tasks of a `Worker`, and how far it has got with them. A subclass decides how they run. The queue may outlive
/// its worker, as the thread does if a task destroys the worker.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;

  /// Waits until the tasks posted so far have run, or for `limit`. In one of those tasks it returns at once.
  REDLOCK_INTERNAL_API void flush(std::chrono::seconds limit = std::chrono::years(100));

  REDLOCK_INTERNAL_API bool is_this_thread() const;

  /// The worker has stopped, and all its tasks have run.
  REDLOCK_INTERNAL_API bool is_over();

 protected:
  friend class Worker;
  using Lock = std::unique_lock<std::mutex>;

  /// The life of the worker's thread. It returns once `stopping_` is set and all tasks have run.
  virtual void serve() = 0;

  /// Whether the first `count` tasks that were posted have all run. The caller holds the mutex.
  virtual bool have_run(std::uint64_t count) const = 0;

  /// Makes `is_this_thread` true on the calling thread.
  void adopt_this_thread() const;

  std::mutex mutex_;
  std::condition_variable changed_;     ///< Only the worker's thread waits for it.
  std::condition_variable progressed_;  ///< Wakes `flush`.
  Tasks waiting_;
  std::uint64_t posted_ = 0;
  std::uint64_t finished_ = 0;
  bool stopping_ = false;
};

/// A queue that passes its tasks to `run` one by one, under no lock.
std::shared_ptr<TaskQueue> tasks_in_order(std::function<void(std::shared_ptr<core::Task>)> run);

/// A thread that serves a `TaskQueue`.
class Worker {
 public:
  Worker(const char* name, std::shared_ptr<TaskQueue> tasks);
  ~Worker() { stop(true); }

  const std::shared_ptr<TaskQueue> queue;

  /// Leaves `tasks` empty. One wake-up serves them all.
  void post(Tasks& tasks) const;

  /// The thread ends once the tasks that are left have run. Only the first call counts.
  void stop(bool wait_for_it);

 private:
  std::thread thread_;
};

}  // namespace redlock::detail
