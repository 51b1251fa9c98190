#pragma once

#include <sys/types.h>

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "client/call.hpp"
#include "client/hooks.hpp"
#include "client/inbox.hpp"
#include "client/transport.hpp"
#include "client/worker.hpp"

namespace redlock::client {

class Driver;

/// What the copies of a `Client` and its leases share, and the owner of its three threads: one for I/O, one for
/// callbacks, and one for loss signals, so that neither kind of user code can delay the other or a renewal.
///
/// The I/O thread never holds a share of it, so it is never destroyed there.
class Core : public std::enable_shared_from_this<Core> {
 public:
  /// Throws `std::system_error` if threads or descriptors run out.
  static std::shared_ptr<Core> start(protocol::Config config, std::unique_ptr<Transport> transport,
                                     const Options& options);
  ~Core();

  const protocol::Config& config() const { return config_; }
  protocol::Instant now() const { return transport_->now(); }

  /// In a forked child the threads are gone and the sockets are the parent's, so nothing here may be touched.
  bool is_forked() const;

  void submit(std::unique_ptr<Call> call);

  template <class C>
  void submit(std::unique_ptr<C> call, Callback<Result<typename C::Value>> callback) {
    // The callback may drop the last handle before this thread has left `submit`.
    const std::shared_ptr<Core> self = shared_from_this();
    call->callback = std::move(callback);
    submit(std::move(call));
  }

  /// Submits the call, and delivers its result on this thread.
  template <class C>
  Result<typename C::Value> wait_for(std::unique_ptr<C> call) {
    std::optional<Result<typename C::Value>> result;
    call->callback = [&result](Result<typename C::Value> delivered) { result.emplace(std::move(delivered)); };
    block_on(std::move(call));
    return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access): `deliver` has set it.
  }

  /// The one `T` of this client, made on first use. For state that the public classes keep per client.
  template <class T>
  std::shared_ptr<T> attachment() {
    static const char key = 0;
    const std::scoped_lock lock(attachments_mutex_);
    std::shared_ptr<void>& slot = attachments_[&key];
    if (!slot) {
      slot = std::make_shared<T>();
    }
    return std::static_pointer_cast<T>(slot);
  }

  bool is_signal_thread() const { return signals_.is_this_thread(); }
  bool is_own_thread() const { return callbacks_.is_this_thread() || signals_.is_this_thread(); }

  /// Waits until the loss signals so far have fired, and the callbacks so far have run or gone to the executor.
  void flush();

  Stats stats();
  void close();

 private:
  Core(protocol::Config config, std::unique_ptr<Transport> transport, const Options& options);

  void block_on(std::unique_ptr<Call> call);
  void stop_io();
  void turn_away(std::unique_ptr<Call> call);

  std::mutex attachments_mutex_;
  std::map<const void*, std::shared_ptr<void>> attachments_;
  const pid_t process_;
  const protocol::Config config_;
  const std::shared_ptr<Hooks> hooks_;
  const std::unique_ptr<Transport> transport_;
  Inbox inbox_;
  const std::unique_ptr<Driver> driver_;
  Worker callbacks_;
  Worker signals_;
  std::promise<void> io_end_;
  const std::shared_future<void> io_ended_ = io_end_.get_future();
  std::thread io_thread_;
};

}  // namespace redlock::client
