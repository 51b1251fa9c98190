#pragma once

#include <memory>
#include <utility>

#include "api/access.hpp"
#include "runtime/runtime.hpp"

namespace redlock::detail {

/// Makes one call after another and passes on their values, until an error ends it. An async loop is owned by its
/// pending call, and keeps the client open.
template <class Call>
class CallLoop : public std::enable_shared_from_this<CallLoop<Call>> {
 public:
  CallLoop(const CallLoop&) = delete;
  CallLoop& operator=(const CallLoop&) = delete;
  virtual ~CallLoop() = default;

  Result<void> run() {
    for (;;) {
      Result<Value> result = runtime_->wait_for(next_call(), Runtime::Limit::none);
      if (result) {
        pass_on(std::move(*result));
      } else if (is_ended_by(result.error())) {
        return outcome_of(result.error());
      }
    }
  }

  void start(Callback<Result<void>> on_done) {
    on_done_ = std::move(on_done);
    wait();
  }

 protected:
  using Value = Call::Value;

  explicit CallLoop(const Client& client) : runtime_(Access::share_of(client)) {}

  virtual std::shared_ptr<Call> next_call() = 0;
  virtual void pass_on(Value value) = 0;

  /// After any other error, the call is made again.
  virtual bool is_ended_by(const Error& error) const = 0;

  /// A loop that was stopped has succeeded.
  virtual Result<void> outcome_of(const Error& error) const {
    return error.code() == Errc::cancelled ? Result<void>() : tl::unexpected(error);
  }

  const std::shared_ptr<Runtime> runtime_;

 private:
  void wait() {
    runtime_->submit(
        next_call(), [self = this->shared_from_this()](Result<Value> result) { self->on_result(std::move(result)); },
        Runtime::Limit::none);
  }

  void on_result(Result<Value> result) {
    if (result) {
      // The loop goes on even if the callback throws.
      const std::shared_ptr<CallLoop> go_on(this, [](CallLoop* self) { self->wait(); });
      pass_on(std::move(*result));
    } else if (!is_ended_by(result.error())) {
      wait();
    } else if (on_done_) {
      on_done_(outcome_of(result.error()));
    }
  }

  Callback<Result<void>> on_done_;
};

}  // namespace redlock::detail
