#pragma once

#include <atomic>
#include <memory>

#include "calls/call.hpp"
#include "runtime/hooks.hpp"
#include "runtime/worker.hpp"

namespace redlock::detail {

/// Gets results and events to the user's code, and limits the calls whose callbacks have yet to run. Tasks share it,
/// since an executor can keep them for longer than the client lives.
class Delivery : public std::enable_shared_from_this<Delivery> {
 public:
  explicit Delivery(const Options& options) : hooks(options), executor_(options.executor) {}

  Hooks hooks;

  bool has_executor() const { return static_cast<bool>(executor_); }

  /// Counts the call as pending, or refuses it if too many are.
  void admit(core::Call& call);
  void stop_counting(core::Task& task);

  /// Moves all of the turn's user code, but for its signals, to `tasks`.
  void collect(core::Turn& turn, Tasks& tasks);

  /// Runs the task on the executor, or here if there is none. Never call it on the I/O thread: an executor may block,
  /// or run the task inline.
  void execute(std::shared_ptr<core::Task> task);

  /// Whether this thread is inside one of the tasks.
  bool is_running_here() const;

 private:
  class HandedOver;

  void run(core::Task& task);

  const Executor executor_;
  std::atomic<std::size_t> pending_ = 0;
};

}  // namespace redlock::detail
