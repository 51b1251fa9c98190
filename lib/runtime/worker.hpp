#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "core/task.hpp"

namespace redlock::detail {

using Tasks = std::vector<std::shared_ptr<core::Task>>;

/// A thread that runs tasks in order, under no lock.
class Worker {
 public:
  Worker(const char* name, std::function<void(std::shared_ptr<core::Task>)> run);

  ~Worker() { stop(true); }

  /// Leaves `tasks` empty. One wake-up serves them all.
  void post(Tasks& tasks);

  /// Waits until the tasks posted so far have run, or for `limit`. On the worker's own thread it returns at once.
  void flush(std::chrono::seconds limit = std::chrono::years(100));

  bool is_this_thread() const { return std::this_thread::get_id() == id_; }

  /// The thread ends once it has run the tasks that are left. Only the first call counts.
  void stop(bool wait_for_it);

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
  std::thread::id id_;
};

}  // namespace redlock::detail
