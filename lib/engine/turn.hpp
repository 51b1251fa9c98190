#pragma once

#include <memory>
#include <vector>

#include "base/journal.hpp"
#include "base/task.hpp"
#include "protocol/batch.hpp"

namespace redlock::core {

class Call;

/// All that comes out of the engine in one turn of its loop.
struct Turn {
  std::vector<Order> orders;                          ///< To be carried out before the batches are sent.
  std::vector<std::shared_ptr<const Batch>> batches;  ///< Each node must get its batches in this order.
  std::vector<std::shared_ptr<Call>> ended;
  std::vector<std::shared_ptr<Task>> signals;  ///< Each fires one `lost()`, or one partition's `ended()`.
  std::vector<Event> events;
  std::vector<LogLine> log;
  bool is_last = false;  ///< The client has closed.

  void clear() {
    orders.clear();
    batches.clear();
    ended.clear();
    signals.clear();
    events.clear();
    log.clear();
  }
};

}  // namespace redlock::core
