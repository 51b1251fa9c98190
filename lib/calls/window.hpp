#pragma once

#include <array>
#include <cstddef>

#include "calls/scheduler.hpp"
#include "group/node_group.hpp"

namespace redlock::core {

/// Who goes first when there is room. Health checks never wait, and the `Renewer` has a window of its own.
enum class Lane {
  leases,  ///< Releases, clean-ups, hand-overs and callers' extensions.
  others,  ///< Acquires and operators' calls.
};

/// Keeps a burst of calls in the client, so that a renewal finds only a short backlog on the nodes.
///
/// A node is full when its unanswered work reaches the size that its `Throttle` allows. A machine may send while a
/// quorum of voters is not full, so a slow minority holds nobody up. Otherwise it waits here, in order of arrival
/// within its lane.
class Window {
 public:
  Window(const NodeGroup& nodes, Scheduler& scheduler) : nodes_(nodes), scheduler_(scheduler) {}

  /// Whether a newcomer to this lane could send now.
  bool is_open(Lane lane) const { return !holds_back(Lane::leases) && !holds_back(lane) && has_room(); }

  /// Whether the machine may send now. If not, it is put in line, and advances when it may.
  bool admit_or_queue(WaitingPlace& place, Lane lane);

  /// Advances the machines in line for as long as there is room.
  void let_in();

  bool holds_back(Lane lane) const { return !lanes_[static_cast<std::size_t>(lane)].empty(); }

  /// Lets everyone send from now on. A closing client has no lease left to protect.
  void lift() { lifted_ = true; }

 private:
  bool has_room() const;

  const NodeGroup& nodes_;
  Scheduler& scheduler_;
  std::array<WaitingList, 2> lanes_;
  const WaitingPlace* admitted_ = nullptr;  ///< The one that `let_in` is advancing.
  bool lifted_ = false;
};

}  // namespace redlock::core
