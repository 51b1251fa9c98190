#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "base/task.hpp"
#include "calls/sender.hpp"
#include "calls/window.hpp"
#include "redlock/callback.hpp"
#include "redlock/error.hpp"
#include "redlock/export.hpp"

namespace redlock::core {

/// A machine that someone waits for. The same object goes into the engine, does the work, and comes out with the
/// result. Running it as a task passes that result to its callback.
class REDLOCK_INTERNAL_API Call : public Sender, public Task {
 public:
  /// If this is set when the call is submitted, the call ends at once.
  std::optional<Error> error;

  // These two are for whoever drives the engine. The core never looks at them.
  void* caller = nullptr;
  bool is_refused = false;

  void close() override;

  /// Does nothing if the call has ended.
  void cancel();

  void run() override {}

  /// Whether the call must be run or dropped once it has ended.
  virtual bool needs_delivery() const { return false; }

  /// Whether the call has begun a `Stay`, and so may outlast its wait.
  virtual bool has_stayed() const { return false; }

  /// For a call that has failed: all that is needed to tell its caller. That takes less memory than the call.
  virtual Callback<const Error&> take_error_callback() { return {}; }

  /// Ends the call, and hands it out at the end of the turn.
  void finish(std::optional<Error> failure = {});

 protected:
  /// Called once `error` is final, also for a call that never began.
  virtual void on_finished(Context& /*context*/) {}

  /// Whether the call may send now. If not, it advances when there is room. It gives up when too little is left of the
  /// time until `deadline`, which is then its bound for an answer.
  bool enter_window(Lane lane, Instant deadline);

  /// Whether the round has been given less than `node_timeout` because it waited for room. No node is then at fault.
  bool was_cut_short() const;

  virtual void give_up_for_lack_of_room();

  bool waited_for_room_ = false;
};

/// A call whose result is a `T`.
template <class T, class Base = Call>
class CallFor : public Base {
 public:
  using Base::Base;
  using Value = T;

  Callback<Result<T>> callback;

  /// Once, after the call has come out of the engine.
  Result<T> take_result() { return this->error ? tl::unexpected(std::move(*this->error)) : take_value(); }

  bool needs_delivery() const override { return static_cast<bool>(callback); }

  void run() override {
    Callback<Result<T>> taken = std::move(callback);
    Result<T> result = take_result();
    if (taken) {
      taken(std::move(result));
    }
  }

  void drop() override { callback = {}; }

  Callback<const Error&> take_error_callback() override {
    if (!callback) {
      return {};
    }
    return [taken = std::move(callback)](const Error& failure) mutable { taken(tl::unexpected(failure)); };
  }

 protected:
  /// Runs on the thread that takes the result, so it must not touch the engine.
  virtual Result<T> take_value() = 0;
};

class VoidCall : public CallFor<void> {
 protected:
  Result<void> take_value() override { return {}; }
};

/// A call that runs a function inside the engine and ends at once.
template <class Function>
class FunctionCall final : public VoidCall {
 public:
  explicit FunctionCall(Function function) : function_(std::move(function)) {}

  void advance() override {
    function_(*context_);
    finish();
  }

 private:
  Function function_;
};

template <class Function>
std::shared_ptr<VoidCall> function_call(Function function) {
  return std::make_shared<FunctionCall<Function>>(std::move(function));
}

}  // namespace redlock::core
