#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "client/worker.hpp"
#include "redlock/options.hpp"

namespace redlock::client {

/// The user's code that a client calls. Tasks share it, since they can outlive the client.
class Hooks : public std::enable_shared_from_this<Hooks> {
 public:
  explicit Hooks(const Options& options)
      : on_event(options.on_event), on_log(options.on_log), executor_(options.executor) {}

  const std::function<void(const Event&)> on_event;
  const std::function<void(LogLevel, std::string_view)> on_log;
  std::atomic<std::size_t> queued_events = 0;

  bool has_executor() const { return static_cast<bool>(executor_); }

  /// Runs the task on the executor, or here if there is none. Never call it on the I/O thread: an executor may
  /// block, or run the task inline.
  void execute(Task task);

  /// An exception has nowhere to go but the log.
  template <class Function>
  void shield(Function&& function) const noexcept {
    try {
      std::forward<Function>(function)();
    } catch (const std::exception& error) {
      report(error.what());
    } catch (...) {
      report("not a std::exception");
    }
  }

 private:
  void report(std::string_view what) const noexcept;

  const Executor executor_;
};

}  // namespace redlock::client
