#pragma once

// `co_await` forms of the calls, for any task type that takes a plain awaiter.
//
// Each gives the `Result` of its blocking twin, and resumes the coroutine exactly once, where a callback would run.
// That holds when the call is cancelled, and when its client is closed or destroyed. If the executor destroys its
// work instead of running it, the coroutine resumes there and then, with `closed`.
//
// With g++ 12, name the options and any list of names before the `co_await`. Do so for wrappers of your own too, and
// give those no `= {}` default argument, which crashes with that compiler.

#include <atomic>
#include <chrono>
#include <coroutine>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "redlock/client.hpp"
#include "redlock/election.hpp"
#include "redlock/inspect.hpp"

namespace redlock {

/// A call that starts when it is awaited. Await it once.
///
/// A suspended coroutine may be destroyed on the thread that would resume it. It is then not resumed, and a lease
/// that arrives for it is released. Fire `stop` as well, to leave the queue at once.
template <class T>
class [[nodiscard]] Awaitable {
 public:
  explicit Awaitable(Callback<Callback<Result<T>>> start) : start_(std::move(start)) {}
  Awaitable(Awaitable&&) noexcept = default;

  ~Awaitable() {
    if (state_) {
      state_->waiter = nullptr;
    }
  }

  bool await_ready() const noexcept { return false; }

  void await_suspend(std::coroutine_handle<> waiter) {
    state_->waiter = waiter;
    // Moved out, so that a suspended coroutine does not keep the client open, and because it may resume on another
    // thread, and destroy this object, before the call returns.
    auto start = std::move(start_);
    start([resumer = Resumer(state_)](Result<T> result) mutable { resumer.resume(std::move(result)); });
  }

  [[nodiscard]] Result<T> await_resume() { return std::move(state_->result); }

 private:
  struct State {
    std::atomic<std::coroutine_handle<>> waiter{};
    Result<T> result = tl::unexpected(Error(Errc::closed, "the executor dropped its work. Keep it running longer."));
  };

  /// Resumes the coroutine when it is called, or else when it is destroyed.
  class Resumer {
   public:
    explicit Resumer(std::shared_ptr<State> state) : state_(std::move(state)) {}
    Resumer(Resumer&&) noexcept = default;
    ~Resumer() { wake(); }

    void resume(Result<T> result) {
      state_->result = std::move(result);
      wake();
    }

   private:
    void wake() {
      if (const std::coroutine_handle<> waiter = state_ ? state_->waiter.exchange(nullptr) : nullptr) {
        waiter.resume();
      }
    }

    std::shared_ptr<State> state_;
  };

  Callback<Callback<Result<T>>> start_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

namespace detail {

/// A default argument of `{}` would be a temporary, which g++ 12 cannot keep inside a `co_await` expression.
inline const LockOptions& default_options() {
  static const LockOptions options;
  return options;
}

}  // namespace detail

inline Awaitable<Lease> co_acquire(const Client& client, std::string_view name,
                                   const LockOptions& options = detail::default_options()) {
  return Awaitable<Lease>([client, name = std::string(name), options](Callback<Result<Lease>> done) {
    client.async_acquire(name, options, std::move(done));
  });
}

inline Awaitable<Lease> co_acquire_all(const Client& client, const std::vector<std::string>& names,
                                       const LockOptions& options = detail::default_options()) {
  return Awaitable<Lease>([client, names, options](Callback<Result<Lease>> done) {
    client.async_acquire_all(names, options, std::move(done));
  });
}

inline Awaitable<Lease> co_acquire_shared(const Client& client, std::string_view name,
                                          const LockOptions& options = detail::default_options()) {
  return Awaitable<Lease>([client, name = std::string(name), options](Callback<Result<Lease>> done) {
    client.async_acquire_shared(name, options, std::move(done));
  });
}

inline Awaitable<Lease> co_acquire_permit(const Client& client, std::string_view name, int permits,
                                          const LockOptions& options = detail::default_options()) {
  return Awaitable<Lease>([client, name = std::string(name), permits, options](Callback<Result<Lease>> done) {
    client.async_acquire_permit(name, permits, options, std::move(done));
  });
}

inline Awaitable<Lease> co_acquire_permits(const Client& client, std::string_view name, int count, int permits,
                                           const LockOptions& options = detail::default_options()) {
  return Awaitable<Lease>([client, name = std::string(name), count, permits, options](Callback<Result<Lease>> done) {
    client.async_acquire_permits(name, count, permits, options, std::move(done));
  });
}

inline Awaitable<Lease> co_adopt(const Client& client, std::string_view handle,
                                 const LockOptions& options = detail::default_options()) {
  return Awaitable<Lease>([client, handle = std::string(handle), options](Callback<Result<Lease>> done) {
    client.async_adopt(handle, options, std::move(done));
  });
}

inline Awaitable<std::chrono::milliseconds> co_renew(const Client& client, std::string_view handle,
                                                     const LockOptions& options = detail::default_options()) {
  return Awaitable<std::chrono::milliseconds>(
      [client, handle = std::string(handle), options](Callback<Result<std::chrono::milliseconds>> done) {
        client.async_renew(handle, options, std::move(done));
      });
}

// g++ 12 destroys the members of braced options twice inside a `co_await` expression, which corrupts memory. So there
// it is an error to pass a temporary.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
void co_acquire(const Client&, std::string_view, LockOptions&&) = delete;                     // Name the options first.
void co_acquire_all(const Client&, const std::vector<std::string>&, LockOptions&&) = delete;  // Name the options first.
void co_acquire_shared(const Client&, std::string_view, LockOptions&&) = delete;              // Name the options first.
void co_acquire_permit(const Client&, std::string_view, int, LockOptions&&) = delete;         // Name the options first.
void co_acquire_permits(const Client&, std::string_view, int, int, LockOptions&&) = delete;   // Name the options first.
void co_adopt(const Client&, std::string_view, LockOptions&&) = delete;                       // Name the options first.
void co_renew(const Client&, std::string_view, LockOptions&&) = delete;                       // Name the options first.
#endif

// These resume when the watch has ended. Name `on_change` first too, if it captures anything by value.

inline Awaitable<void> co_watch(const Election& election, Callback<std::optional<Leader>> on_change) {
  return Awaitable<void>([election, on_change = std::move(on_change)](Callback<Result<void>> done) mutable {
    election.async_watch(std::move(on_change), std::move(done));
  });
}

inline Awaitable<void> co_watch_lock(const Client& client, std::string_view name, int permits,
                                     const std::stop_token& stop, Callback<LockReport> on_change) {
  return Awaitable<void>([client, name = std::string(name), permits, stop,
                          on_change = std::move(on_change)](Callback<Result<void>> done) mutable {
    async_watch_lock(client, name, permits, stop, std::move(on_change), std::move(done));
  });
}

// `lease` must live until the coroutine resumes.

inline Awaitable<void> co_extend(Lease& lease, std::chrono::milliseconds ttl) {
  return Awaitable<void>([&lease, ttl](Callback<Result<void>> done) { lease.async_extend(ttl, std::move(done)); });
}

inline Awaitable<void> co_release(Lease& lease) {
  return Awaitable<void>([&lease](Callback<Result<void>> done) { lease.async_release(std::move(done)); });
}

inline Awaitable<std::string> co_detach(Lease& lease) {
  return Awaitable<std::string>([&lease](Callback<Result<std::string>> done) { lease.async_detach(std::move(done)); });
}

inline Awaitable<Lease> co_downgrade(Lease& lease) {
  return Awaitable<Lease>([&lease](Callback<Result<Lease>> done) { lease.async_downgrade(std::move(done)); });
}

}  // namespace redlock
