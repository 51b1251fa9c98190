#include "sim/conditions.hpp"

#include <algorithm>

#include "sim/world.hpp"

namespace redlock::sim {

void Conditions::on_node_clock_step(Duration step) {
  node_clock_stepped_ = true;
  node_clock_stepped_forward_ = node_clock_stepped_forward_ || step > 0s;
}

void Conditions::on_restart(core::Node node, bool loses_data) {
  old_stamps_.remove(node);
  data_lost_ = data_lost_ || loses_data;
  started_with_clock_behind_ =
      started_with_clock_behind_ || world_.server(node).clock.read(world_.now()) < start_of_world + world_.now();
}

void Conditions::on_wipe(core::Node node) {
  old_stamps_.remove(node);
  data_lost_ = wiped_ = true;
}

bool Conditions::promise_exclusion(const Client& client) const {
  if (world_.setup.expects_exclusion_always) {
    return true;
  }
  if (client.traits().first_release) {
    return !node_clock_stepped_forward_ && !wiped_;
  }
  const bool most_have_old_stamps =
      (old_stamps_ & core::NodeSet::first(world_.size())).size() >= world_.setup.config.quorum();
  switch (client.expiry()) {
    case Expiry::classic:
      return !node_clock_stepped_forward_;
    case Expiry::confirmed:
      return !node_clock_stepped_forward_ ||
             (!client_clock_wrong_ && (!started_with_clock_behind_ || most_have_old_stamps));
    default:
      return true;
  }
}

bool Conditions::promise_exclusion_to_all() const {
  return std::ranges::all_of(world_.clients(), [this](const Client& client) { return promise_exclusion(client); });
}

bool Conditions::promise_fences() const {
  return !data_lost_ || (!node_clock_stepped_ && clocks_agree() && promise_exclusion_to_all());
}

// Clocks that never step are furthest apart either at the start or now.
bool Conditions::clocks_agree() const {
  for (const Time time : {Time::zero(), world_.now()}) {
    Duration earliest = Duration::max();
    Duration latest = Duration::min();
    for (core::Node node = 0; node < world_.size(); ++node) {
      earliest = std::min(earliest, world_.server(node).clock.read(time));
      latest = std::max(latest, world_.server(node).clock.read(time));
    }
    if (latest - earliest > world_.setup.config.max_ttl / 2) {
      return false;
    }
  }
  return true;
}

}  // namespace redlock::sim
