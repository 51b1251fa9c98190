#include "runtime/loss_signals.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace redlock::detail {
namespace {

class LossSignals final : public TaskQueue {
  /// While this many callbacks have not returned, further signals wait for one of them.
  static constexpr std::size_t max_runners = 1024;

  // One runner fires far more than `pace` signals in a `tick`, unless their callbacks are slow.
  static constexpr std::chrono::milliseconds tick{1};
  static constexpr std::uint64_t pace = 32;

  /// The supervisor outlasts every runner, and so keeps the queue alive for them.
  void serve() override {
    Lock lock(mutex_);
    while (!stopping_ || !waiting_.empty() || runners_ > 0 || !ended_.empty()) {
      if (waiting_.empty() && ended_.empty()) {
        changed_.wait(lock);
      } else if (waiting_.empty()) {
        changed_.wait_for(lock, tick);
      } else if (runners_ == 0) {
        // With no thread to be had, a signal that may hold up the next is better than none.
        if (!start_runner(lock)) {
          fire_next(lock);
        }
      } else if (is_held_up(lock)) {
        double_runners(lock);
      }
      // A join could wait for the destructor of a callback's thread-local object, and the next signal with it.
      std::erase_if(ended_, [](pthread_t runner) { return pthread_tryjoin_np(runner, nullptr) == 0; });
    }
  }

  /// Signals end in any order, so the count of those that have ended shows nothing until it is all of them.
  bool have_run(std::uint64_t /*count*/) const override { return finished_ == posted_; }

  /// Looks on for one tick. A runner that is outside any callback lacks only a processor, which no new thread can mend.
  bool is_held_up(Lock& lock) {
    const std::uint64_t before = taken_;
    changed_.wait_for(lock, tick, [this] { return runners_ == 0; });
    return taken_ - before < pace && taken_ - finished_ == runners_;
  }

  /// One more for each tick would add up the delays of many slow callbacks. What fails is tried again after a tick.
  void double_runners(Lock& lock) {
    std::size_t wanted = std::min({runners_, waiting_.size() - next_, max_runners - runners_});
    while (wanted > 0 && !waiting_.empty() && start_runner(lock)) {
      --wanted;
    }
  }

  bool start_runner(Lock& lock) {
    const auto body = [](void* queue) -> void* {
      static_cast<LossSignals*>(queue)->run();
      return nullptr;
    };
    ++runners_;
    lock.unlock();
    pthread_t runner{};
    const bool started = pthread_create(&runner, nullptr, body, this) == 0;
    lock.lock();
    runners_ -= started ? 0 : 1;
    return started;
  }

  /// The life of a runner, which has its name and its signal mask from the supervisor.
  void run() {
    adopt_this_thread();
    Lock lock(mutex_);
    // If the queue has kept its pace without this runner, it is spare. So those that a busy machine caused end soon.
    for (bool is_spare = false; !is_spare && !waiting_.empty();) {
      const std::uint64_t before = taken_;
      fire_next(lock);
      is_spare = taken_ - before > pace && runners_ > 1;
    }
    --runners_;
    ended_.push_back(pthread_self());
    changed_.notify_one();
  }

  void fire_next(Lock& lock) {
    std::shared_ptr<core::Task> signal = std::move(waiting_[next_]);
    if (++next_ == waiting_.size()) {
      waiting_ = Tasks();
      next_ = 0;
    }
    ++taken_;
    lock.unlock();
    std::exchange(signal, {})->run();
    lock.lock();
    if (++finished_ == posted_) {
      progressed_.notify_all();
    }
  }

  std::vector<pthread_t> ended_;  ///< Runners that are yet to be joined.
  std::size_t next_ = 0;          ///< The first of `waiting_` that no runner has taken.
  std::uint64_t taken_ = 0;
  std::size_t runners_ = 0;
};

}  // namespace

std::shared_ptr<TaskQueue> loss_signals() { return std::make_shared<LossSignals>(); }

}  // namespace redlock::detail
