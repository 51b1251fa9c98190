#include "engine/closing.hpp"

#include <algorithm>
#include <memory>

namespace redlock::core {

void Closing::begin() {
  deadline_ = now() + config().node_timeout;
  sweeper_.stop();
  dispatcher_.window.lift();
  for (const std::shared_ptr<Machine>& machine : dispatcher_.scheduler.all()) {
    if (machine->is_running()) {
      machine->close();
    }
  }
  // The time that this client has watched is left with the nodes, so that even short-lived processes add up to a watch.
  expiry_.store_watched_time();
  nodes_.store_watched_time();
}

void Closing::advance() {
  if (phase_ == Phase::waiting_for_calls) {
    if (dispatcher_.scheduler.size() > 1) {
      return;
    }
    phase_ = Phase::waiting_for_nodes;
  }
  const NodeSet owed = nodes_.owed_releases();
  if (nodes_.quorum().is_met_by(nodes_.roster().connected() - owed)) {
    deadline_ = std::min(deadline_, now() + scheduling_slack);
  }
  const bool is_over = owed.empty() || now() >= deadline_;
  is_over ? finish() : wake_at(deadline_);
}

}  // namespace redlock::core
