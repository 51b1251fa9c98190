#pragma once

#include <array>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "net/fork.hpp"
#include "redlock/export.hpp"
#include "runtime/delivery.hpp"
#include "runtime/inbox.hpp"
#include "runtime/worker.hpp"

namespace redlock::detail {

/// What the copies of a `Client` and its leases share: the engine, and three threads. One runs the engine, one runs
/// callbacks, and one has losses signalled, so that neither kind of user code can delay the other or a renewal.
///
/// `start` returns a handle, and the client shuts down when the last copy of that has gone. `shared_from_this` is no
/// handle: it only keeps the memory. The I/O thread holds neither.
class Runtime : public std::enable_shared_from_this<Runtime> {
 public:
  /// Calls that free something, or that only read the client's own state, are taken even by an overloaded client.
  enum class Limit { applies, none };

  /// Throws `std::system_error` if threads or descriptors run out.
  REDLOCK_INTERNAL_API static std::shared_ptr<Runtime> start(core::Config config, std::unique_ptr<Transport> transport,
                                                             const Options& options);

  const core::Config& config() const { return engine_.config(); }

  /// Other threads may use it only to construct calls.
  core::Engine& engine() { return engine_; }

  /// A call that runs the function on the engine's thread.
  REDLOCK_INTERNAL_API std::shared_ptr<core::VoidCall> call_of(std::function<void()> function);

  core::Instant now() const { return transport_->now(); }

  /// In a forked child the threads are gone and the sockets are the parent's, so nothing here may be touched.
  bool is_forked() const;

  /// For a call that has no callback. It never waits, so the I/O thread may make it, or wait for a thread that does.
  REDLOCK_INTERNAL_API void post(std::shared_ptr<core::Call> call);

  template <class C>
  void submit(std::shared_ptr<C> call, Callback<Result<typename C::Value>> callback, Limit limit = Limit::applies) {
    // The callback may drop the last handle before this thread has left `submit`.
    const std::shared_ptr<Runtime> self = shared_from_this();
    call->callback = std::move(callback);
    admit(*call, limit);
    pass_to_io_thread(std::move(call));
  }

  template <class C>
  Result<typename C::Value> wait_for(const std::shared_ptr<C>& call, Limit limit = Limit::applies) {
    block_on(call, limit);
    return call->take_result();
  }

  /// The one object that the mutexes of this client share. It is made on first use.
  template <class T>
  T& shared_by_mutexes() {
    std::call_once(has_mutex_state_, [this] { mutex_state_ = std::make_shared<T>(); });
    return *static_cast<T*>(mutex_state_.get());
  }

  bool is_signal_thread() const { return signals_.queue->is_this_thread(); }

  /// Those of the threads that fire loss signals, and that run callbacks or pass them to the executor.
  std::array<std::shared_ptr<TaskQueue>, 2> queues() const { return {signals_.queue, callbacks_.queue}; }

  Stats stats();
  void close();

 private:
  Runtime(core::Config config, std::unique_ptr<Transport> transport, const Options& options);

  bool is_own_thread() const { return callbacks_.queue->is_this_thread() || is_signal_thread(); }
  void run_engine();
  bool take_turn();
  void submit_to_engine(std::shared_ptr<core::Call> call, core::Instant time);
  void stop_engine();
  void shut_down();
  void admit(core::Call& call, Limit limit);
  void pass_to_io_thread(std::shared_ptr<core::Call> call);
  REDLOCK_INTERNAL_API void block_on(const std::shared_ptr<core::Call>& call, Limit limit);
  void turn_away(std::shared_ptr<core::Call> call);

  std::once_flag has_mutex_state_;
  std::shared_ptr<void> mutex_state_;
  const net::ForkDetector fork_detector_;
  const std::shared_ptr<Delivery> delivery_;
  const std::unique_ptr<Transport> transport_;
  core::Engine engine_;
  Inbox inbox_;

  // These belong to the I/O thread.
  std::vector<std::shared_ptr<core::Call>> arrivals_;
  Tasks tasks_;

  Worker callbacks_;
  Worker signals_;
  std::promise<void> engine_end_;
  const std::shared_future<void> engine_ended_ = engine_end_.get_future();
  std::thread io_thread_;
};

}  // namespace redlock::detail
