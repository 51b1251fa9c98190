#pragma once

#include <event2/event.h>

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

/// Runs tasks from any thread on a libevent loop. Call `evthread_use_pthreads` before making the loop.
class LoopExecutor {
 public:
  explicit LoopExecutor(event_base* loop) : wake_(event_new(loop, -1, 0, run_tasks, this), event_free) {}

  void post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    event_active(wake_.get(), 0, 0);
  }

 private:
  static void run_tasks(evutil_socket_t /*fd*/, short /*what*/, void* self) {
    for (const std::function<void()>& task : static_cast<LoopExecutor*>(self)->take()) {
      task();
    }
  }

  std::vector<std::function<void()>> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(tasks_, {});
  }

  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;
  std::unique_ptr<event, decltype(&event_free)> wake_;
};
