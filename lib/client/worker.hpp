#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "redlock/callback.hpp"

namespace redlock::client {

using Task = Callback<>;

/// A thread that runs tasks in order. Tasks hold user code, so each is run and destroyed there, under no lock.
class Worker {
 public:
  Worker(const char* name, std::function<void(Task)> run);

  /// Waits for the tasks that are left, unless the worker was let go.
  ~Worker();

  void post(Task task);

  /// Leaves `tasks` empty. One wake-up serves them all.
  void post_all(std::vector<Task>& tasks);

  /// Waits until the tasks posted so far have run. On the worker's own thread it returns at once.
  void flush();

  bool is_this_thread() const { return std::this_thread::get_id() == id_; }

  /// The thread will finish its tasks and end by itself. For an owner that is being destroyed by one of those tasks.
  void let_go() { thread_.detach(); }

 private:
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::condition_variable progressed;
    std::vector<Task> tasks;
    std::uint64_t posted = 0;
    std::uint64_t finished = 0;
    bool stopping = false;
  };

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::thread thread_;
  std::thread::id id_;
};

}  // namespace redlock::client
