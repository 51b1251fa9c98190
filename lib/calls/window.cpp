#include "calls/window.hpp"

#include <utility>

namespace redlock::core {

bool Window::admit_or_queue(WaitingPlace& place, Lane lane) {
  if (&place == admitted_ || is_open(lane)) {
    admitted_ = nullptr;
    return true;
  }
  if (!std::exchange(place.waits_for_room, true)) {
    lanes_[static_cast<std::size_t>(lane)].push_back(place);
  }
  return false;
}

void Window::let_in() {
  while ((holds_back(Lane::leases) || holds_back(Lane::others)) && has_room()) {
    const Lane lane = holds_back(Lane::leases) ? Lane::leases : Lane::others;
    WaitingPlace& next = lanes_[static_cast<std::size_t>(lane)].pop_front();
    next.waits_for_room = false;
    admitted_ = &next;
    scheduler_.wake(next.machine);
    scheduler_.run();
    admitted_ = nullptr;
  }
}

// If too few nodes are trusted for a quorum, waiting for room would not help. So everyone is let in: releases go to the
// nodes that are left, and the other calls fail.
bool Window::has_room() const {
  const NodeSet full = nodes_.full();
  if (full.empty() || lifted_) {
    return true;
  }
  const NodeSet trusted = nodes_.trusted();
  const Quorum quorum = nodes_.quorum();
  return (full & trusted).empty() || !quorum.is_met_by(trusted) || quorum.is_met_by(nodes_.voters() - full);
}

}  // namespace redlock::core
