#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/task.hpp"
#include "protocol/commands.hpp"
#include "redlock/events.hpp"

namespace redlock::core {

class Call;

/// Something to do with a connection.
struct Order {
  enum class Action {
    open,       ///< Connect and log in. Answer with `on_opened` or `on_closed`.
    close,      ///< Drop it, and report nothing more of it.
    subscribe,  ///< Subscribe to both channels, perhaps again. Answer with `on_subscribed` or `on_closed`.
  };

  Action action{};
  Node node{};
  Purpose purpose{};
};

struct LogLine {
  LogLevel level{};
  std::string text{};
};

/// All that comes out of the engine in one turn of its loop.
struct Turn {
  std::vector<Order> orders;                          ///< To be carried out before the batches are sent.
  std::vector<std::shared_ptr<const Batch>> batches;  ///< Each node must get its batches in this order.
  std::vector<std::shared_ptr<Call>> ended;
  std::vector<std::shared_ptr<Task>> losses;  ///< Each fires the `lost()` of one lease.
  std::vector<Event> events;
  std::vector<LogLine> log;
  bool is_last = false;  ///< The client has closed.

  void clear() {
    orders.clear();
    batches.clear();
    ended.clear();
    losses.clear();
    events.clear();
    log.clear();
  }
};

}  // namespace redlock::core
