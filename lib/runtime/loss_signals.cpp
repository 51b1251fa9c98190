#include "runtime/loss_signals.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <iterator>
#include <mutex>
#include <vector>

namespace redlock::detail {

class LossSignals::Queue {
 public:
  void post(Tasks& signals) {
    {
      const Lock lock(mutex_);
      std::ranges::move(signals, std::back_inserter(waiting_));
    }
    changed_.notify_one();
  }

  void stop() {
    {
      const Lock lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_one();
  }

  void flush() {
    Lock lock(mutex_);
    drained_.wait(lock, [this] { return is_drained(); });
  }

  bool is_over() {
    const Lock lock(mutex_);
    return stopping_ && is_drained();
  }

  /// The life of the lasting thread. It outlasts every runner, and so keeps the queue alive for them.
  void supervise() {
    pthread_setname_np(pthread_self(), "redlock-lost");
    served_here = this;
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

 private:
  using Lock = std::unique_lock<std::mutex>;

  // One runner fires far more than `pace` signals in a `tick`, unless their callbacks are slow.
  static constexpr std::chrono::milliseconds tick{1};
  static constexpr std::uint64_t pace = 32;

  bool is_drained() const { return waiting_.empty() && firing_ == 0; }

  /// Looks on for one tick. A runner that is outside any callback lacks only a processor, which no new thread can mend.
  bool is_held_up(Lock& lock) {
    const std::uint64_t before = taken_;
    changed_.wait_for(lock, tick, [this] { return runners_ == 0; });
    return taken_ - before < pace && firing_ == runners_;
  }

  /// One more for each tick would add up the delays of many slow callbacks. What fails is tried again after a tick.
  void double_runners(Lock& lock) {
    std::size_t wanted = std::min({runners_, waiting_.size(), max_runners - runners_});
    while (wanted > 0 && !waiting_.empty() && start_runner(lock)) {
      --wanted;
    }
  }

  bool start_runner(Lock& lock) {
    const auto body = [](void* queue) -> void* {
      static_cast<Queue*>(queue)->run();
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
    served_here = this;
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
    std::shared_ptr<core::Task> signal = std::move(waiting_.front());
    waiting_.pop_front();
    ++taken_;
    ++firing_;
    lock.unlock();
    std::exchange(signal, {})->run();
    lock.lock();
    --firing_;
    if (is_drained()) {
      drained_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;  ///< Only the supervisor waits for it.
  std::condition_variable drained_;
  std::deque<std::shared_ptr<core::Task>> waiting_;
  std::vector<pthread_t> ended_;  ///< Runners that are yet to be joined.
  std::uint64_t taken_ = 0;
  std::size_t runners_ = 0;
  std::size_t firing_ = 0;
  bool stopping_ = false;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
thread_local const LossSignals::Queue* LossSignals::served_here = nullptr;

LossSignals::LossSignals() : queue_(std::make_shared<Queue>()), supervisor_([queue = queue_] { queue->supervise(); }) {}

void LossSignals::post(Tasks& signals) {
  if (!signals.empty()) {
    queue_->post(signals);
    signals.clear();
  }
}

void LossSignals::stop(bool wait_for_them) {
  queue_->stop();
  if (supervisor_.joinable()) {
    wait_for_them ? supervisor_.join() : supervisor_.detach();
  }
}

void LossSignals::Progress::flush() const {
  if (!is_this_thread()) {
    queue_->flush();
  }
}

bool LossSignals::Progress::is_over() const { return queue_->is_over(); }

}  // namespace redlock::detail
