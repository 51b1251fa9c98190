#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "net/loop.hpp"
#include "net/signals.hpp"

namespace redlock::net {

/// Called by a job's work before a step that must not be running when the process exits. True means that the
/// job's owner will wait for the work. False means that the owner has gone, and the work should stop.
using KeepOwner = std::function<bool()>;

/// Runs blocking work on a thread of its own, and hands its result to the loop. A name look-up cannot be cancelled,
/// so destroying the job leaves the thread to end by itself, unless the work has called `KeepOwner`.
template <class T>
class BackgroundJob {
 public:
  /// `done` gets a future that is ready, and may destroy the job.
  BackgroundJob(Loop& loop, std::function<T(const KeepOwner&)> work, std::function<void(std::future<T>)> done)
      : ready_(loop, shared_->wakeup.fd(), IoEvent::For::each_write_to_it,
               [this, done = std::move(done)] { done(std::move(result_)); }) {
    auto task = std::make_shared<std::packaged_task<T(const KeepOwner&)>>(std::move(work));
    result_ = task->get_future();
    thread_ = start_thread_without_signals([task, shared = shared_] {
      (*task)([&] { return !shared->decided.exchange(true); });
      shared->wakeup.signal();
    });
  }

  ~BackgroundJob() {
    if (shared_->decided.exchange(true)) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }

 private:
  struct Shared {
    Wakeup wakeup;
    std::atomic<bool> decided = false;  ///< Set by whichever comes first: the work's request, or the owner's end.
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::future<T> result_;
  IoEvent ready_;
  std::thread thread_;
};

}  // namespace redlock::net
