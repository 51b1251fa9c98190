#include "client/worker.hpp"

#include <pthread.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace redlock::client {

Worker::Worker(const char* name, std::function<void(Task)> run)
    : thread_([name, queue = queue_, run = std::move(run)] {
        pthread_setname_np(pthread_self(), name);
        for (std::vector<Task> tasks;;) {
          {
            std::unique_lock lock(queue->mutex);
            queue->finished += tasks.size();
            queue->progressed.notify_all();
            tasks.clear();
            queue->changed.wait(lock, [&] { return queue->stopping || !queue->tasks.empty(); });
            tasks.swap(queue->tasks);
          }
          if (tasks.empty()) {
            return;
          }
          for (Task& task : tasks) {
            run(std::move(task));
          }
        }
      }),
      id_(thread_.get_id()) {}

Worker::~Worker() {
  {
    const std::scoped_lock lock(queue_->mutex);
    queue_->stopping = true;
  }
  queue_->changed.notify_one();
  if (thread_.joinable()) {
    thread_.join();
  }
}

void Worker::flush() {
  if (!is_this_thread()) {
    std::unique_lock lock(queue_->mutex);
    queue_->progressed.wait(lock, [this, target = queue_->posted] { return queue_->finished >= target; });
  }
}

void Worker::post(Task task) {
  std::vector<Task> tasks;
  tasks.push_back(std::move(task));
  post_all(tasks);
}

void Worker::post_all(std::vector<Task>& tasks) {
  if (tasks.empty()) {
    return;
  }
  // A task may destroy the worker as soon as it is queued.
  const std::shared_ptr<Queue> queue = queue_;
  {
    const std::scoped_lock lock(queue->mutex);
    queue->posted += tasks.size();
    std::ranges::move(tasks, std::back_inserter(queue->tasks));
  }
  queue->changed.notify_one();
  tasks.clear();
}

}  // namespace redlock::client
