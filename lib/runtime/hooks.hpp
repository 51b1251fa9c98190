#pragma once

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "engine/turn.hpp"
#include "redlock/options.hpp"

namespace redlock::detail {

/// The user's `on_event` and `on_log`, and the events and log lines that wait for them.
class Hooks {
 public:
  explicit Hooks(const Options& options) : on_event_(options.on_event), on_log_(options.on_log) {}

  /// A task that passes on the turn's events and log lines, as far as there is room for them. Null if there are none.
  std::shared_ptr<core::Task> task_for(core::Turn& turn);
  std::uint64_t dropped() const { return dropped_; }

  /// Passes on all that waits, on this thread. The tasks then find nothing left to do.
  void run_all();

  /// Runs the user's code. An exception has nowhere to go but the log.
  template <class Function>
  void call_safely(Function&& function) const noexcept {
    try {
      std::forward<Function>(function)();
    } catch (const std::exception& error) {
      report(error.what());
    } catch (...) {
      report("not a std::exception");
    }
  }

 private:
  class Batch;

  void report(std::string_view what) const noexcept;

  const std::function<void(const Event&)> on_event_;
  const std::function<void(LogLevel, std::string_view)> on_log_;
  std::vector<std::weak_ptr<Batch>> batches_;  ///< Only the I/O thread changes it, and `run_all` comes after its end.
  std::atomic<std::size_t> waiting_ = 0;
  std::atomic<std::uint64_t> dropped_ = 0;
};

}  // namespace redlock::detail
