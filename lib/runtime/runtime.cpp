#include "runtime/runtime.hpp"

#include <pthread.h>

#include <chrono>

#include "base/prefetch.hpp"
#include "calls/explain.hpp"
#include "net/signals.hpp"
#include "runtime/blocked_caller.hpp"
#include "runtime/entropy.hpp"
#include "runtime/loss_signals.hpp"

namespace redlock::detail {
namespace {

// Wakes the threads that wait for these calls, and removes their calls.
void wake_callers(std::vector<std::shared_ptr<core::Call>>& ended, bool after_failures_too) {
  BlockedCaller::Wakeups wakeups;
  std::erase_if(ended, [&](const std::shared_ptr<core::Call>& call) {
    const bool wakes = call->caller != nullptr && (after_failures_too || !call->error);
    if (wakes) {
      wakeups.add(*static_cast<BlockedCaller*>(call->caller));
    }
    return wakes;
  });
}

}  // namespace

std::shared_ptr<Runtime> Runtime::start(core::Config config, std::unique_ptr<Transport> transport,
                                        const Options& options) {
  std::shared_ptr<Runtime> memory(new Runtime(std::move(config), std::move(transport), options), [](Runtime* runtime) {
    if (!runtime->is_forked()) {
      delete runtime;
    }
  });
  Runtime* const runtime = memory.get();
  return {runtime,
          [memory = std::move(memory)](Runtime* /*the same*/) mutable { std::exchange(memory, {})->shut_down(); }};
}

Runtime::Runtime(core::Config config, std::unique_ptr<Transport> transport, const Options& options)
    : delivery_(std::make_shared<Delivery>(options)),
      transport_(std::move(transport)),
      engine_(std::move(config), system_entropy(), now(), transport_->wall_time()),
      inbox_(*transport_),
      callbacks_("redlock-calls",
                 tasks_in_order([delivery = delivery_](auto task) { delivery->execute(std::move(task)); })),
      signals_("redlock-lost", loss_signals()),
      io_thread_(net::start_thread_without_signals([this] { run_engine(); })) {}

void Runtime::shut_down() {
  if (is_forked()) {
    return;
  }
  stop_engine();
  io_thread_.join();
  // If the user's own code has dropped the last handle, it may free what the hooks use as soon as this returns.
  if (delivery_->is_running_here()) {
    delivery_->hooks.run_all();
  } else if (is_signal_thread()) {
    // The wait has a limit, since a callback or a hook may be waiting for this thread in a stop callback's destructor.
    callbacks_.queue->flush(std::chrono::seconds(1));
  }
  const bool may_wait = !is_own_thread();
  signals_.stop(may_wait);
  callbacks_.stop(may_wait);
}

void Runtime::run_engine() {
  pthread_setname_np(pthread_self(), "redlock-io");
  do {
    transport_->wait(engine_);
  } while (take_turn());
  const net::ForkDelay delay(net::ForkDelay::Work::io);
  transport_->stop();
  engine_end_.set_value();
}

// Returns false after the last one.
bool Runtime::take_turn() {
  const net::ForkDelay delay(net::ForkDelay::Work::io);
  inbox_.take(arrivals_);
  const core::Instant time = now();
  engine_.on_wall_time(transport_->wall_time(), time);
  for (std::size_t at = 0; at < arrivals_.size(); ++at) {
    core::prefetch_next_call(arrivals_, at);
    submit_to_engine(std::move(arrivals_[at]), time);
  }
  arrivals_.clear();
  core::Turn& turn = engine_.end_turn(time);
  for (const std::shared_ptr<core::Call>& call : turn.ended) {
    call->on_stop.reset();
  }
  // A new holder need not wait for the sending. A failed call must, since its caller may exit before the clean-up.
  wake_callers(turn.ended, false);
  transport_->carry_out(engine_, turn);
  wake_callers(turn.ended, true);
  signals_.post(turn.signals);
  delivery_->collect(turn, tasks_);
  callbacks_.post(tasks_);
  const bool goes_on = !turn.is_last;
  turn.clear();
  return goes_on;
}

// A stop callback holds a share of its call, and the call holds the callback until the end of the turn in which it
// ends.
void Runtime::submit_to_engine(std::shared_ptr<core::Call> call, core::Instant time) {
  if (!call->error && call->stop.stop_requested()) {
    call->error = core::call_cancelled();
  } else if (!call->error && call->stop.stop_possible()) {
    auto cancel = [this, call] { post(call_of([call] { call->cancel(); })); };
    call->on_stop = std::make_shared<std::stop_callback<decltype(cancel)>>(call->stop, std::move(cancel));
  }
  engine_.submit(std::move(call), time);
}

void Runtime::stop_engine() {
  std::shared_ptr<core::Call> closing = engine_.closing_call();
  inbox_.put(closing, Inbox::Entry::last);
  engine_ended_.wait();
}

bool Runtime::is_forked() const { return fork_detector_.is_in_child(); }

std::shared_ptr<core::VoidCall> Runtime::call_of(std::function<void()> function) {
  return std::make_shared<core::FunctionCall>(engine_.dispatcher(), std::move(function));
}

void Runtime::post(std::shared_ptr<core::Call> call) {
  if (!is_forked()) {
    inbox_.put(call, Inbox::Entry::at_once);
  }
}

void Runtime::admit(core::Call& call, Limit limit) {
  if (limit == Limit::applies) {
    delivery_->admit(call);
  }
}

void Runtime::pass_to_io_thread(std::shared_ptr<core::Call> call) {
  if (is_forked() || !inbox_.put(call, Inbox::Entry::when_there_is_room)) {
    turn_away(std::move(call));
  }
}

void Runtime::block_on(const std::shared_ptr<core::Call>& call, Limit limit) {
  BlockedCaller caller;
  call->caller = &caller;
  admit(*call, limit);
  pass_to_io_thread(call);
  transport_->on_blocked([&](core::Duration span) { return caller.wait_for(span); });
  caller.wait();
  delivery_->stop_counting(*call);
}

void Runtime::turn_away(std::shared_ptr<core::Call> call) {
  call->error = is_forked()
                    ? Error(Errc::closed, "the client belongs to the parent process. Open a new one after a fork.")
                    : core::client_closed();
  delivery_->stop_counting(*call);
  if (call->caller != nullptr) {
    BlockedCaller::Wakeups().add(*static_cast<BlockedCaller*>(call->caller));
  } else if (call->needs_delivery() && is_forked()) {
    std::thread([delivery = delivery_, call] { delivery->hooks.call_safely([&] { call->run(); }); }).detach();
  } else if (call->needs_delivery()) {
    Tasks tasks{std::move(call)};
    callbacks_.post(tasks);
  }
}

Stats Runtime::stats() {
  Stats stats;
  if (is_forked()) {
    return stats;
  }
  if (!wait_for(call_of([&] { stats = engine_.stats(); }), Limit::none)) {
    engine_ended_.wait();
    stats = engine_.stats();
  }
  stats.dropped_events = delivery_->hooks.dropped();
  return stats;
}

void Runtime::close() {
  if (is_forked()) {
    return;
  }
  stop_engine();
  signals_.queue->flush();
  // The user may destroy the executor next.
  if (delivery_->has_executor() && !is_own_thread()) {
    callbacks_.queue->flush();
  }
}

}  // namespace redlock::detail
