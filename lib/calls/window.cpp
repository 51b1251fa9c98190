#include "calls/window.hpp"

#include "engine/context.hpp"

namespace redlock::core {

bool Window::is_open(Lane lane) const { return !holds_back(Lane::leases) && !holds_back(lane) && has_room(); }

bool Window::admit_or_queue(Sender& machine, Lane lane) {
  if (&machine == admitted_ || is_open(lane)) {
    admitted_ = nullptr;
    return true;
  }
  if (!std::exchange(machine.waits_for_room_, true)) {
    lanes_[static_cast<std::size_t>(lane)].push_back(machine);
  }
  return false;
}

void Window::let_in() {
  while ((holds_back(Lane::leases) || holds_back(Lane::others)) && has_room()) {
    Sender& next = lanes_[static_cast<std::size_t>(holds_back(Lane::leases) ? Lane::leases : Lane::others)].pop_front();
    next.waits_for_room_ = false;
    admitted_ = &next;
    context_.scheduler.wake(next);
    context_.scheduler.run();
    admitted_ = nullptr;
  }
}

// Without a quorum of nodes there is nothing to wait for: releases go to those that are left, and the rest fails.
bool Window::has_room() const {
  const NodeSet full = context_.outbox.with_work_of(context_.config.window);
  if (full.empty() || lifted_) {
    return true;
  }
  const NodeSet trusted = context_.trusted();
  return (full & trusted).empty() || !context_.is_quorum(trusted) || context_.is_quorum(context_.voters() - full);
}

}  // namespace redlock::core
