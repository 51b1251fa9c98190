#include "runtime/worker.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <iterator>
#include <mutex>

namespace redlock::detail {

struct Worker::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::condition_variable progressed;
  Tasks waiting;
  std::uint64_t posted = 0;
  std::uint64_t finished = 0;
  bool stopping = false;

  /// Counts `tasks` as finished, and waits for the next ones. Returns false once none is left and none will come.
  bool take(Tasks& tasks) {
    std::unique_lock lock(mutex);
    finished += tasks.size();
    progressed.notify_all();
    tasks.clear();
    changed.wait(lock, [this] { return stopping || !waiting.empty(); });
    tasks.swap(waiting);
    return !tasks.empty();
  }
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
thread_local const Worker::Queue* Worker::served_here = nullptr;

Worker::Worker(const char* name, std::function<void(std::shared_ptr<core::Task>)> run)
    : queue_(std::make_shared<Queue>()), thread_([name, queue = queue_, run = std::move(run)] {
        pthread_setname_np(pthread_self(), name);
        served_here = queue.get();
        for (Tasks tasks; queue->take(tasks);) {
          for (std::shared_ptr<core::Task>& task : tasks) {
            run(std::move(task));
          }
        }
      }) {}

void Worker::post(Tasks& tasks) {
  if (tasks.empty()) {
    return;
  }
  // A task may destroy the worker as soon as it is queued.
  const std::shared_ptr<Queue> queue = queue_;
  {
    const std::scoped_lock lock(queue->mutex);
    queue->posted += tasks.size();
    std::ranges::move(tasks, std::back_inserter(queue->waiting));
  }
  queue->changed.notify_one();
  tasks.clear();
}

void Worker::Progress::flush(std::chrono::seconds limit) const {
  if (!is_this_thread()) {
    std::unique_lock lock(queue_->mutex);
    queue_->progressed.wait_for(lock, limit, [this, target = queue_->posted] { return queue_->finished >= target; });
  }
}

bool Worker::Progress::is_over() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->stopping && queue_->finished == queue_->posted;
}

void Worker::stop(bool wait_for_it) {
  {
    const std::scoped_lock lock(queue_->mutex);
    queue_->stopping = true;
  }
  queue_->changed.notify_one();
  if (thread_.joinable()) {
    wait_for_it ? thread_.join() : thread_.detach();
  }
}

}  // namespace redlock::detail
