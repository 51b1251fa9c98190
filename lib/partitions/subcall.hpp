#pragma once

#include <memory>
#include <utility>

#include "calls/dispatcher.hpp"

namespace redlock::core {

/// A call that a machine makes for itself. Its end wakes that machine, which must therefore cancel it before it
/// retires.
template <class Base>
class Subcall final : public Base {
 public:
  template <class... Args>
  explicit Subcall(Machine& parent, Args&&... args) : Base(std::forward<Args>(args)...), parent_(parent) {}

  /// Makes the call and begins it.
  template <class... Args>
  static std::shared_ptr<Subcall> start(Machine& parent, Args&&... args) {
    auto call = std::make_shared<Subcall>(parent, std::forward<Args>(args)...);
    call->dispatcher_.scheduler.start(call);
    return call;
  }

 private:
  void on_finished() override {
    Base::on_finished();
    this->dispatcher_.scheduler.wake(parent_);
  }

  Machine& parent_;
};

/// Ends a subcall if there is one, and forgets it.
template <class C>
void cancel_subcall(std::shared_ptr<C>& call) {
  if (call) {
    std::exchange(call, nullptr)->cancel();
  }
}

}  // namespace redlock::core
