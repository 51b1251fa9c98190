#include "runtime/worker.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>

#include "base/prefetch.hpp"

namespace redlock::detail {
namespace {

thread_local const TaskQueue* served_here = nullptr;

class TasksInOrder final : public TaskQueue {
 public:
  explicit TasksInOrder(std::function<void(std::shared_ptr<core::Task>)> run) : run_(std::move(run)) {}

 private:
  void serve() override {
    // The function may own the user's hooks, so it goes with the thread, even if the queue is kept for longer.
    const auto run = std::exchange(run_, {});
    for (Tasks tasks; take(tasks);) {
      for (std::size_t at = 0; at < tasks.size(); ++at) {
        core::prefetch_next_call(tasks, at);
        run(std::move(tasks[at]));
      }
    }
  }

  /// Counts `tasks` as finished, and waits for the next ones. Returns false once none is left and none will come.
  bool take(Tasks& tasks) {
    Lock lock(mutex_);
    finished_ += tasks.size();
    progressed_.notify_all();
    tasks.clear();
    changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    tasks.swap(waiting_);
    return !tasks.empty();
  }

  bool have_run(std::uint64_t count) const override { return finished_ >= count; }

  std::function<void(std::shared_ptr<core::Task>)> run_;
};

}  // namespace

std::shared_ptr<TaskQueue> tasks_in_order(std::function<void(std::shared_ptr<core::Task>)> run) {
  return std::make_shared<TasksInOrder>(std::move(run));
}

void TaskQueue::flush(std::chrono::seconds limit) {
  if (!is_this_thread()) {
    Lock lock(mutex_);
    progressed_.wait_for(lock, limit, [this, count = posted_] { return have_run(count); });
  }
}

bool TaskQueue::is_this_thread() const { return served_here == this; }
void TaskQueue::adopt_this_thread() const { served_here = this; }

bool TaskQueue::is_over() {
  const Lock lock(mutex_);
  return stopping_ && finished_ == posted_;
}

Worker::Worker(const char* name, std::shared_ptr<TaskQueue> tasks)
    : queue(std::move(tasks)), thread_([name, served = queue] {
        pthread_setname_np(pthread_self(), name);
        served->adopt_this_thread();
        served->serve();
      }) {}

void Worker::post(Tasks& tasks) const {
  if (tasks.empty()) {
    return;
  }
  // A task may destroy the worker as soon as it is queued.
  const std::shared_ptr<TaskQueue> kept = queue;
  {
    const std::scoped_lock lock(kept->mutex_);
    kept->posted_ += tasks.size();
    std::ranges::move(tasks, std::back_inserter(kept->waiting_));
  }
  kept->changed_.notify_one();
  tasks.clear();
}

void Worker::stop(bool wait_for_it) {
  {
    const std::scoped_lock lock(queue->mutex_);
    queue->stopping_ = true;
  }
  queue->changed_.notify_one();
  if (thread_.joinable()) {
    wait_for_it ? thread_.join() : thread_.detach();
  }
}

}  // namespace redlock::detail
