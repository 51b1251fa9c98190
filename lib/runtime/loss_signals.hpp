#pragma once

#include <memory>

#include "runtime/worker.hpp"

namespace redlock::detail {

/// A queue that fires each lease's `lost()` in time, however long the stop callbacks of other leases take.
///
/// A stop token runs its callbacks on the thread that fires it. So the worker's thread only supervises the queue, and
/// starts *runners* that fire the signals and end when none is left. One runner is enough until callbacks hold it up.
/// Whoever posts starts no thread, so none inherits the signal mask or the priority of a user's thread.
std::shared_ptr<TaskQueue> loss_signals();

}  // namespace redlock::detail
