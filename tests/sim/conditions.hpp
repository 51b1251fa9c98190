#pragma once

#include "core/node_set.hpp"
#include "sim/timeline.hpp"

namespace redlock::sim {

class Client;
class World;

/// What has gone wrong so far, and so which guarantees of docs/guarantees.md still apply.
class Conditions {
 public:
  explicit Conditions(World& world) : world_(world) {}

  void on_node_clock_step(Duration step);
  void on_wrong_client_clock() { client_clock_wrong_ = true; }
  void on_old_stamps() { old_stamps_ = core::NodeSet::first(core::max_nodes); }
  void on_restart(core::Node node, bool loses_data);

  /// A flush, a swap or a promotion.
  void on_wipe(core::Node node);

  /// A node has come back with what it had some time ago.
  void on_old_data() { has_old_data_ = true; }

  /// Whether leases of this client are promised to exclude those of others that have the same promise.
  bool promise_exclusion(const Client& client) const;
  bool promise_exclusion_to_all() const;
  bool promise_fences() const;
  bool promise_hand_overs() const { return !has_old_data_ && promise_exclusion_to_all(); }

  bool node_clock_stepped() const { return node_clock_stepped_; }
  bool node_clock_stepped_forward() const { return node_clock_stepped_forward_; }
  bool client_clock_wrong() const { return client_clock_wrong_; }
  bool data_lost() const { return data_lost_; }
  bool wiped() const { return wiped_; }

 private:
  bool clocks_agree() const;

  World& world_;
  core::NodeSet old_stamps_;
  bool node_clock_stepped_ = false;
  bool node_clock_stepped_forward_ = false;
  bool started_with_clock_behind_ = false;
  bool client_clock_wrong_ = false;
  bool data_lost_ = false;
  bool wiped_ = false;
  bool has_old_data_ = false;
};

}  // namespace redlock::sim
