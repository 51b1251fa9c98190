#pragma once

#include <array>

#include "calls/sender.hpp"

namespace redlock::core {

/// Who goes first when there is room. Health checks never wait, and the `Watchdog` has room of its own.
enum class Lane {
  leases,  ///< Releases, clean-ups and callers' extensions.
  others,  ///< Acquires and operators' calls.
};

/// Keeps a burst of calls in the client, so that a renewal finds only a short backlog on the nodes.
///
/// A node is full when its unanswered work reaches `Config::window`. A machine may send while a quorum of voters is
/// not full, so a slow minority holds nobody up. Otherwise it waits here, in order of arrival within its lane.
class Window {
 public:
  explicit Window(Context& context) : context_(context) {}

  /// Whether a newcomer to this lane could send now.
  bool is_open(Lane lane) const;

  /// Whether the machine may send now. If not, it is put in line, and advances when it may.
  bool admit_or_queue(Sender& machine, Lane lane);

  /// Advances the machines in line for as long as there is room.
  void let_in();

  bool holds_back(Lane lane) const { return !lanes_[static_cast<std::size_t>(lane)].empty(); }

  /// Lets everyone send from now on. A closing client has no lease left to protect.
  void lift() { lifted_ = true; }

 private:
  bool has_room() const;

  Context& context_;
  std::array<List<Sender, Waiting>, 2> lanes_;
  Sender* admitted_ = nullptr;
  bool lifted_ = false;
};

}  // namespace redlock::core
