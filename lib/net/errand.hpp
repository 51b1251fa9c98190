#pragma once

#include <functional>
#include <future>
#include <memory>
#include <utility>

#include "net/loop.hpp"

namespace redlock::net {

/// Runs blocking work on a thread of its own, and hands its result to the loop. A name look-up cannot be cancelled,
/// so destroying the errand leaves the thread to end by itself.
template <class T>
class Errand {
 public:
  /// `done` gets a future that is ready, and may destroy the errand.
  Errand(Loop& loop, std::function<T()> work, std::function<void(std::future<T>)> done)
      : bell_(std::make_shared<Doorbell>()),
        watch_(loop, bell_->fd(), Watch::For::each_write_to_it,
               [this, done = std::move(done)] { done(std::move(result_)); }) {
    auto task = std::make_shared<std::packaged_task<T()>>(std::move(work));
    result_ = task->get_future();
    start_deaf_thread([task, bell = bell_] {
      (*task)();
      bell->ring();
    }).detach();
  }

 private:
  std::shared_ptr<Doorbell> bell_;
  std::future<T> result_;
  Watch watch_;
};

}  // namespace redlock::net
