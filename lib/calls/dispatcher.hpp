#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "calls/notices.hpp"
#include "calls/scheduler.hpp"
#include "calls/window.hpp"

namespace redlock::core {

/// What any call needs in order to run: the nodes, room to send to them, and a way to be woken.
class Dispatcher {
 public:
  Dispatcher(const Clock& time, NodeGroup& group, std::uint64_t client)
      : clock(time), nodes(group), notices(client), scheduler(time), window(group, scheduler) {}

  const Clock& clock;
  NodeGroup& nodes;
  Notices notices;
  Scheduler scheduler;
  Window window;

  /// The calls that have ended in this turn.
  std::vector<std::shared_ptr<Call>> ended;

  /// Starts the call, or ends it at once if it has its error already.
  void submit(std::shared_ptr<Call> call) {
    if (Call& submitted = *call; submitted.error) {
      scheduler.add(std::move(call));
      submitted.finish();
    } else {
      scheduler.start(std::move(call));
    }
    scheduler.run();
  }
};

}  // namespace redlock::core
