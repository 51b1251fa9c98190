#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "net/loop.hpp"

namespace redlock::net {

/// Called by an errand's work before a step that must not be running when the process exits. True means that the
/// errand's owner will wait for the work. False means that the owner has gone, and the work should stop.
using KeepOwner = std::function<bool()>;

/// Runs blocking work on a thread of its own, and hands its result to the loop. A name look-up cannot be cancelled,
/// so destroying the errand leaves the thread to end by itself, unless the work has kept its owner.
template <class T>
class Errand {
 public:
  /// `done` gets a future that is ready, and may destroy the errand.
  Errand(Loop& loop, std::function<T(const KeepOwner&)> work, std::function<void(std::future<T>)> done)
      : watch_(loop, shared_->bell.fd(), Watch::For::each_write_to_it,
               [this, done = std::move(done)] { done(std::move(result_)); }) {
    auto task = std::make_shared<std::packaged_task<T(const KeepOwner&)>>(std::move(work));
    result_ = task->get_future();
    thread_ = start_deaf_thread([task, shared = shared_] {
      (*task)([&] { return !shared->decided.exchange(true); });
      shared->bell.ring();
    });
  }

  ~Errand() {
    if (shared_->decided.exchange(true)) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }

 private:
  struct Shared {
    Doorbell bell;
    std::atomic<bool> decided = false;  ///< Set by whichever comes first: the work's request, or the owner's end.
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::future<T> result_;
  Watch watch_;
  std::thread thread_;
};

}  // namespace redlock::net
