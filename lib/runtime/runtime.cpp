#include "runtime/runtime.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>

#include "calls/explain.hpp"
#include "net/signals.hpp"
#include "runtime/blocked_caller.hpp"
#include "runtime/entropy.hpp"

namespace redlock::detail {
namespace {

// A connection that ends during a loan may be noticed this much later, and a borrower's signals may wait this long.
constexpr core::Millis longest_loan{20};

bool has_upkeep(const core::Turn& turn) {
  return !turn.orders.empty() ||
         std::ranges::any_of(turn.batches, [](const auto& batch) { return !batch->is_about_locks(); });
}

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
      loan_(*transport_),
      inbox_(*transport_, loan_),
      callbacks_("redlock-calls", [delivery = delivery_](auto task) { delivery->execute(std::move(task)); }),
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
    callbacks_.progress().flush(std::chrono::seconds(1));
  }
  const bool may_wait = !is_own_thread();
  signals_.stop(may_wait);
  callbacks_.stop(may_wait);
}

void Runtime::run_engine() {
  pthread_setname_np(pthread_self(), "redlock-io");
  const bool may_lend = transport_->may_be_lent();
  for (;;) {
    transport_->wait(engine_);
    inbox_.take(arrivals_);
    if (!take_turn()) {
      break;
    }
    if (const auto spare = may_lend && has_blocking_callers_ ? idle() : std::nullopt) {
      has_blocking_callers_ = loan_.offer({std::min(spare->until, now() + longest_loan), spare->lease});
    }
  }
  transport_->stop();
  engine_end_.set_value();
}

// Returns false after the last one.
bool Runtime::take_turn() {
  const core::Instant time = now();
  engine_.on_wall_time(transport_->wall_time(), time);
  for (std::shared_ptr<core::Call>& call : arrivals_) {
    has_blocking_callers_ = has_blocking_callers_ || call->caller != nullptr;
    submit_to_engine(std::move(call), time);
  }
  arrivals_.clear();
  core::Turn& turn = engine_.end_turn(time);
  last_upkeep_ = has_upkeep(turn) ? time : last_upkeep_;
  for (const std::shared_ptr<core::Call>& call : turn.ended) {
    call->on_stop.reset();
  }
  // A new holder need not wait for the sending. A failed call must, since its caller may exit before the clean-up.
  wake_callers(turn.ended, false);
  transport_->carry_out(engine_, turn);
  wake_callers(turn.ended, true);
  signals_.post(turn.losses);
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

// Nobody reads the sockets between two borrowers. A health check times its answer, so that must be read when it comes.
std::optional<core::Idle> Runtime::idle() const {
  const std::optional<core::Idle> spare = engine_.idle();
  return spare && now() > last_upkeep_ + core::scheduling_slack ? spare : std::nullopt;
}

// A caller's thread can have a low priority. So it waits for the nodes only while no other call or lease depends on it.
void Runtime::run_borrowed(std::shared_ptr<core::Call> call, BlockedCaller& caller) noexcept {
  // A signal handler that never returned would keep the engine for good.
  const net::SignalsBlocked signals_blocked;
  transport_->poll();
  arrivals_.push_back(std::move(call));
  take_turn();
  while (!caller.has_ended() && engine_.running() == 1 && !loan_.is_recalled()) {
    transport_->wait(engine_);
    take_turn();
  }
  loan_.give_back(idle());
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
  if (!is_forked() && loan_.borrow()) {
    run_borrowed(call, caller);
  } else {
    pass_to_io_thread(call);
  }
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
  signals_.progress().flush();
  // The user may destroy the executor next.
  if (delivery_->has_executor() && !is_own_thread()) {
    callbacks_.progress().flush();
  }
}

}  // namespace redlock::detail
