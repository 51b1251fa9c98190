#pragma once

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "redlock/options.hpp"

namespace redlock::support {

/// Keeps its tasks until the test runs them or drops them.
class ManualExecutor {
 public:
  Executor executor() {
    return [this](std::function<void()> task) {
      const std::scoped_lock lock(mutex_);
      tasks_.push_back(std::move(task));
    };
  }

  std::vector<std::function<void()>> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(tasks_, {});
  }

  std::size_t run() {
    const std::vector<std::function<void()>> tasks = take();
    for (const std::function<void()>& task : tasks) {
      task();
    }
    return tasks.size();
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;
};

}  // namespace redlock::support
