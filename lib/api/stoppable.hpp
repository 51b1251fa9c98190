#pragma once

#include <memory>
#include <stop_token>
#include <utility>

#include "runtime/runtime.hpp"

namespace redlock::detail {

/// A call that a stop token can cancel.
template <class Base>
class Stoppable : public Base {
 public:
  template <class... Args>
  Stoppable(Runtime& runtime, std::stop_token stop, Args&&... args)
      : Base(std::forward<Args>(args)...), runtime_(runtime), stop_(std::move(stop)) {}

  void begin() override {
    Base::begin();
    if (stop_.stop_requested()) {
      this->cancel();
    } else if (stop_.stop_possible()) {
      on_stop_ = std::make_unique<std::stop_callback<Cancel>>(stop_, Cancel{runtime_, {this->self(), this}});
    }
  }

 protected:
  void on_finished(core::Context& context) override {
    on_stop_.reset();
    Base::on_finished(context);
  }

 private:
  struct Cancel {
    Runtime& runtime;
    std::shared_ptr<core::Call> call;

    void operator()() const {
      runtime.post(core::function_call([target = call](core::Context& /*context*/) { target->cancel(); }));
    }
  };

  Runtime& runtime_;  ///< Valid while the call runs.
  std::stop_token stop_;
  std::unique_ptr<std::stop_callback<Cancel>> on_stop_;
};

}  // namespace redlock::detail
