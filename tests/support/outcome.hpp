#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <stdexcept>
#include <utility>

#include "redlock/callback.hpp"
#include "redlock/error.hpp"

namespace redlock::support {

/// The result of one call in its callback form.
template <class T>
class Outcome {
 public:
  Callback<Result<T>> callback() {
    return [promise = std::move(promise_)](Result<T> result) mutable { promise.set_value(std::move(result)); };
  }

  bool arrived(std::chrono::seconds within = {}) const { return future_.wait_for(within) == std::future_status::ready; }

  /// Throws if the callback does not come.
  Result<T> get() {
    if (!arrived(std::chrono::seconds(60))) {
      throw std::runtime_error("the callback did not run");
    }
    return future_.get();
  }

 private:
  std::promise<Result<T>> promise_;
  std::future<Result<T>> future_ = promise_.get_future();
};

}  // namespace redlock::support
