#include "c/queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

#include "c/boundary.hpp"

using namespace redlock;
using namespace redlock::c;
using std::chrono::milliseconds;

namespace {

auto made_before_fork() {
  return tl::unexpected(
      Error(Errc::closed, "the queue or the poller belongs to the parent process. Make a new one after a fork."));
}

}  // namespace

redlock_queue* redlock_queue::add_owner() {
  ++owners_;
  return this;
}

void redlock_queue::drop_owner() {
  if (--owners_ == 0 && !is_inherited()) {
    delete this;
  }
}

void redlock_queue::post(const redlock_completion& completion) noexcept {
  Completions unwanted;
  try {
    auto& place = unwanted.emplace_back();
    place.reset(new redlock_completion(completion));
  } catch (const std::bad_alloc&) {
    free_members(completion);
    close();  // Otherwise the owner would wait for ever for this completion.
    return;
  }
  if (is_inherited()) {
    return;
  }
  std::unique_lock lock(mutex_);
  if (is_closed_) {
    return;
  }
  completions_.splice(completions_.end(), unwanted);
  if (completions_.size() > limit_) {
    unwanted.splice(unwanted.end(), completions_, completions_.begin());
    ++dropped_;
  }
  unlock_and_wake(std::move(lock));
}

void redlock_queue::close() noexcept {
  if (is_inherited()) {
    return;
  }
  Completions unwanted;
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  unwanted.swap(completions_);
  unlock_and_wake(std::move(lock));
  cancel_.value.request_stop();
}

void redlock_queue::leave_poller() noexcept {
  if (!is_inherited()) {
    const std::scoped_lock lock(mutex_);
    poller_entry_.reset();
  }
}

void redlock_queue::unlock_and_wake(std::unique_lock<std::mutex> lock) {
  if (poller_entry_) {
    poller_entry_->mark_ready();
  }
  lock.unlock();
  became_ready_.notify_all();
}

Result<redlock_completion*> redlock_queue::take(milliseconds timeout) {
  if (is_inherited()) {
    return made_before_fork();
  }
  std::unique_lock lock(mutex_);
  if (timeout > milliseconds::zero()) {
    // A longer timeout could overflow the clock's count of nanoseconds.
    constexpr milliseconds longest = std::chrono::years(100);
    became_ready_.wait_for(lock, std::min(timeout, longest), [this] { return is_ready(); });
  }
  if (is_closed_) {
    return tl::unexpected(Error(Errc::closed, "the queue was closed. Make a new one."));
  }
  if (completions_.empty()) {
    return nullptr;
  }
  redlock_completion* const oldest = completions_.front().release();
  completions_.pop_front();
  oldest->dropped = std::exchange(dropped_, 0);
  return oldest;
}

Result<void> redlock_queue::report_to(const std::shared_ptr<Poller>& poller, std::uint64_t tag) {
  if (is_inherited() || poller->is_inherited()) {
    return made_before_fork();
  }
  const std::scoped_lock lock(mutex_);
  poller_entry_ = std::make_unique<Poller::Entry>(poller, tag);
  if (is_ready()) {
    poller_entry_->mark_ready();
  }
  return {};
}

Result<void> redlock_queue::post_at(const std::stop_token& signal, redlock_completion_kind kind) {
  if (is_inherited()) {
    return made_before_fork();
  }
  loss_.set_callback(signal, [this, kind] { post(completion_of(kind)); });
  return {};
}

redlock_error* redlock_queue_new(size_t limit, redlock_queue** queue) {
  return writing(queue, [&] {
    if (constexpr size_t largest = 1'000'000; limit == 0 || limit > largest) {
      throw std::invalid_argument(fmt::format("limit is {}. Pass one from 1 to {}.", limit, largest));
    }
    return new redlock_queue(limit);
  });
}

// This call owns the queue while it runs, since a thread that the closing wakes may free the handle.
void redlock_queue_close(redlock_queue* queue) {
  if (queue) {
    queue->add_owner()->close();
    queue->drop_owner();
  }
}

void redlock_queue_free(redlock_queue* queue) {
  if (queue) {
    queue->leave_poller();
    queue->close();
    queue->drop_owner();
  }
}

redlock_cancel* redlock_queue_cancel(redlock_queue* queue) { return queue ? queue->cancel() : nullptr; }

void* redlock_queue_user(redlock_queue* queue) { return queue ? queue->add_owner() : nullptr; }

redlock_error* redlock_queue_take(redlock_queue* queue, int64_t timeout_ms, redlock_completion** completion) {
  return guarded([&] {
    given(completion, "the output") = nullptr;
    if (timeout_ms < 0) {
      throw std::invalid_argument("timeout_ms is negative. Pass zero or more, or REDLOCK_FOREVER.");
    }
    return given(queue, "queue").take(milliseconds(timeout_ms)).map([&](auto* taken) { *completion = taken; });
  });
}

redlock_error* redlock_poller_add(redlock_poller* poller, redlock_queue* queue, uint64_t tag) {
  return guarded([&] { return given(queue, "queue").report_to(given(poller, "poller").value, tag); });
}
