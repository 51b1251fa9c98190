#include "sim/conditions.hpp"

#include <algorithm>
#include <functional>

#include "sim/world.hpp"

namespace redlock::sim {

// Clocks that disagree count as set back, since a client that reaches only the slower ones finds cluster time lower.
void Conditions::step_node_clocks(core::NodeSet nodes, Duration step) {
  node_clocks_set_back_ = node_clocks_set_back() || step < 0s;
  node_clock_stepped_ = true;
  node_clock_stepped_forward_ = node_clock_stepped_forward_ || step > 0s;
  for (const core::Node node : nodes) {
    world_.server(node).clock.offset += step;
  }
  node_clocks_set_back_ = node_clocks_set_back();
}

void Conditions::on_loss(core::Node node) {
  floors_[node] = {.lost = world_.now()};
  node_clocks_set_back_ = node_clocks_set_back();
}

void Conditions::on_wipe(core::Node node) {
  on_loss(node);
  wiped_ = true;
}

void Conditions::on_turn(const Client& client) {
  for (auto& [node, heard] : heard_[&client]) {
    heard.lowest_floor_in_turn = heard.floor;
  }
}

core::NodeTime Conditions::floor_known_to(const Client& client) const {
  std::vector<core::NodeTime> floors{0, 0};
  for (const auto& [node, heard] : heard_.at(&client)) {
    floors.push_back(heard.lowest_floor_in_turn);
  }
  std::ranges::sort(floors, std::greater{});
  return floors[1];
}

void Conditions::on_check_runs(core::Node node, const core::command::CheckHealth& check, core::NodeTime known_floor) {
  const auto floor = floors_.find(node);
  if (floor == floors_.end()) {
    return;
  }
  // A stamp that came back with a snapshot is not the one that the node will be guarded under.
  Server& server = world_.server(node);
  const core::Stamp stamp = server.stamp();
  if (stamp.id != 0 && stamp.id == check.known_stamp && stamp.id != server.last_rollback().stamp &&
      stamp.watched < world_.setup.config.max_ttl) {
    floor->second.offered = std::max(floor->second.offered, known_floor);
  }
}

// It knew less than the client does, so it can raise the count of a node that has gone back to where the client saw it.
void Conditions::on_stranded_check(const Client& client, core::Node node) {
  Heard& heard = heard_[&client][node];
  if (heard.rollback != world_.server(node).last_rollback().number) {
    heard.checks = 0;
  }
}

void Conditions::on_reply(const Client& client, core::Node node, const core::BatchReply& answer,
                          const Rollback& rollback) {
  const auto* const health = std::get_if<core::Health>(&answer.replies.front());
  const core::GuardReading* const reading = health != nullptr && health->guard ? &*health->guard : nullptr;
  const std::uint64_t stamp = reading ? reading->stamp.id : answer.memory.stamp;
  Heard& heard = heard_[&client][node];
  if (stamp != 0) {
    on_stamp_shown(client, node, stamp, rollback);
    heard.rollback = rollback.number;
  }
  if (reading != nullptr) {
    heard.stamp = stamp;
    heard.checks = reading->checks_after.own;
    heard.floor = reading->highest_floor;
    heard.lowest_floor_in_turn = std::min(heard.lowest_floor_in_turn, heard.floor);
  }
}

// A client that has seen no check since the snapshot cannot notice the rollback.
void Conditions::on_stamp_shown(const Client& client, core::Node node, std::uint64_t stamp, const Rollback& rollback) {
  const Heard& heard = heard_[&client][node];
  if (stamp != 0 && heard.rollback != rollback.number && stamp == rollback.stamp &&
      (heard.stamp != stamp || heard.checks <= rollback.checks)) {
    blind_.insert(&client);
  }
}

bool Conditions::guards_soundly(const Client& client) const {
  return client.traits().first_release ? !node_clock_stepped_forward_ && !wiped_ : !blind_.contains(&client);
}

bool Conditions::promise_exclusion(const Client& client) const {
  const bool keys_can_vanish = node_clock_stepped_forward_ || keys_deleted_;
  return world_.setup.expects_exclusion_always ||
         (guards_soundly(client) && (client.expiry() != Expiry::classic || !keys_can_vanish));
}

bool Conditions::promise_exclusion_to_all() const {
  return std::ranges::all_of(world_.clients(), [this](const Client& client) { return promise_exclusion(client); });
}

bool Conditions::promise_to_pass(core::NodeTime fence, Time began, const Floors& floors) const {
  return !node_clocks_set_back() || std::ranges::all_of(floors, [&](const auto& entry) {
    return entry.second.lost < began || entry.second.offered >= fence;
  });
}

bool Conditions::clocks_agree() const {
  Duration earliest = Duration::max();
  Duration latest = Duration::min();
  for (core::Node node = 0; node < world_.size(); ++node) {
    earliest = std::min(earliest, world_.server(node).clock.read(world_.now()));
    latest = std::max(latest, world_.server(node).clock.read(world_.now()));
  }
  return latest - earliest <= world_.setup.config.max_ttl / 2;
}

}  // namespace redlock::sim
