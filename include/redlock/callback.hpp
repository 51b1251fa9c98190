#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace redlock {

/// Any callable that takes `Args`. Unlike `std::function`, it may be move-only.
template <class... Args>
class Callback {
 public:
  Callback() = default;

  template <class Function>
    requires(!std::is_same_v<Function, Callback> && std::is_invocable_v<Function&, Args...>)
  Callback(Function function) : target_(std::make_unique<Holder<Function>>(std::move(function))) {}

  explicit operator bool() const noexcept { return target_ != nullptr; }
  void operator()(Args... args) { target_->call(std::forward<Args>(args)...); }

 private:
  struct Target {
    virtual ~Target() = default;
    virtual void call(Args&&... args) = 0;
  };

  template <class Function>
  struct Holder final : Target {
    explicit Holder(Function&& held) : function(std::move(held)) {}
    void call(Args&&... args) override { function(std::forward<Args>(args)...); }
    Function function;
  };

  std::unique_ptr<Target> target_;
};

}  // namespace redlock
