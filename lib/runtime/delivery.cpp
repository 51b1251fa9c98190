#include "runtime/delivery.hpp"

#include <utility>

namespace redlock::detail {
namespace {

constexpr std::size_t max_pending_calls = 100'000;

thread_local const Delivery* running_here = nullptr;

Error too_many_calls() { return {Errc::overloaded, "100,000 calls are pending. Let some finish before making more."}; }

/// The calls of one turn that came past the limit. Of each, nothing is kept but the callback that must still be told.
class Refusals final : public core::Task {
 public:
  explicit Refusals(const Hooks& hooks) : hooks_(hooks) {}

  std::vector<Callback<const Error&>> callbacks;

  void run() override {
    const Error error = too_many_calls();
    for (Callback<const Error&>& callback : callbacks) {
      hooks_.call_safely([&] { std::exchange(callback, {})(error); });
    }
  }

  void drop() override { callbacks.clear(); }

 private:
  const Hooks& hooks_;
};

}  // namespace

/// A task that an executor has. It runs at most once, and is dropped if the executor destroys it before that.
class Delivery::HandedOver {
 public:
  HandedOver(std::shared_ptr<Delivery> delivery, std::shared_ptr<core::Task> task)
      : delivery_(std::move(delivery)), task_(std::move(task)) {}

  ~HandedOver() {
    if (task_) {
      delivery_->stop_counting(*task_);
      task_->drop();
    }
  }

  void run() {
    if (const std::shared_ptr<core::Task> task = std::move(task_)) {
      delivery_->run(*task);
    }
  }

 private:
  std::shared_ptr<Delivery> delivery_;
  std::shared_ptr<core::Task> task_;
};

void Delivery::admit(core::Call& call) {
  call.is_counted = true;
  if (++pending_ > max_pending_calls) {
    stop_counting(call);
    // A call that has failed already keeps its own error.
    call.is_refused = !call.error;
    if (call.is_refused) {
      call.error = too_many_calls();
    }
  }
}

void Delivery::stop_counting(core::Task& task) {
  if (task.is_counted) {
    task.is_counted = false;
    --pending_;
  }
}

void Delivery::collect(core::Turn& turn, Tasks& tasks) {
  std::shared_ptr<Refusals> refusals;
  for (std::shared_ptr<core::Call>& call : turn.ended) {
    if (!call->needs_delivery()) {
      stop_counting(*call);
    } else if (!call->is_refused) {
      tasks.push_back(std::move(call));
    } else if (Callback<const Error&> callback = call->take_error_callback()) {
      if (!refusals) {
        tasks.push_back(refusals = std::make_shared<Refusals>(hooks));
      }
      refusals->callbacks.push_back(std::move(callback));
    }
  }
  if (std::shared_ptr<core::Task> task = hooks.task_for(turn)) {
    tasks.push_back(std::move(task));
  }
}

void Delivery::execute(std::shared_ptr<core::Task> task) {
  if (!executor_) {
    run(*task);
    return;
  }
  hooks.call_safely([&] {
    executor_([handed = std::make_shared<HandedOver>(shared_from_this(), std::move(task))] { handed->run(); });
  });
}

bool Delivery::is_running_here() const { return running_here == this; }

void Delivery::run(core::Task& task) {
  stop_counting(task);
  const Delivery* const outer = std::exchange(running_here, this);
  hooks.call_safely([&] { task.run(); });
  running_here = outer;
}

}  // namespace redlock::detail
