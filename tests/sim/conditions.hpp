#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "protocol/batch.hpp"
#include "sim/server.hpp"

namespace redlock::sim {

class Client;
class World;

/// What has gone wrong so far, and so which guarantees of docs/guarantees.md still apply. No wall clock excuses two
/// holders, except for `classic` and the first release.
class Conditions {
 public:
  /// What a node that has lost its data could have got back of the fence floors.
  struct Floor {
    Time lost = Time::min();
    core::NodeTime offered = 0;  ///< Since then, by a client that watched it and had heard of that from two nodes.
  };
  using Floors = std::map<core::Node, Floor>;

  explicit Conditions(World& world) : world_(world) {}

  void step_node_clocks(core::NodeSet nodes, Duration step);
  void on_wrong_client_clock() { client_clock_wrong_ = true; }
  void on_deleted_keys() { keys_deleted_ = true; }
  void on_loss(core::Node node);

  /// A loss that uptime does not show: a flush, a swap, a promotion, a cut-over or a rollback.
  void on_wipe(core::Node node);

  /// A node has come back with what it had some time ago.
  void on_old_data() { has_old_data_ = true; }

  void on_turn(const Client& client);

  /// The highest floor that the client has heard two nodes reach, as of all this turn.
  core::NodeTime floor_known_to(const Client& client) const;
  void on_check_runs(core::Node node, const core::command::CheckHealth& check, core::NodeTime known_floor);

  /// A health check has run that the client had sent on a connection which it has since given up.
  void on_stranded_check(const Client& client, core::Node node);

  /// `rollback` is the node's latest, as of when it gave the reply.
  void on_reply(const Client& client, core::Node node, const core::BatchReply& answer, const Rollback& rollback);

  /// The same for the stamp in a reply or in the notice of a grant.
  void on_stamp_shown(const Client& client, core::Node node, std::uint64_t stamp, const Rollback& rollback);

  /// Whether leases of this client are promised to exclude those of others that have the same promise.
  bool promise_exclusion(const Client& client) const;
  bool promise_exclusion_to_all() const;
  bool promise_hand_overs() const { return !has_old_data_ && promise_exclusion_to_all(); }

  /// Whether the client keeps out every node that has lost data. Fences need no more of it.
  bool guards_soundly(const Client& client) const;

  const Floors& floors() const { return floors_; }

  /// Whether later fences must pass one whose attempt began then, given the floors at some later time.
  bool promise_to_pass(core::NodeTime fence, Time began, const Floors& floors) const;

  bool node_clock_stepped() const { return node_clock_stepped_; }
  bool node_clock_stepped_forward() const { return node_clock_stepped_forward_; }
  bool node_clocks_set_back() const { return node_clocks_set_back_ || !clocks_agree(); }
  bool client_clock_wrong() const { return client_clock_wrong_; }
  bool keys_deleted() const { return keys_deleted_; }
  bool data_lost() const { return !floors_.empty(); }
  bool wiped() const { return wiped_; }

 private:
  /// What one client has heard from one node.
  struct Heard {
    int rollback = 0;
    std::uint64_t stamp = 0;
    std::int64_t checks = 0;
    core::NodeTime floor = 0;
    core::NodeTime lowest_floor_in_turn = 0;
  };

  bool clocks_agree() const;

  World& world_;
  std::map<const Client*, std::map<core::Node, Heard>> heard_;
  std::set<const Client*> blind_;  ///< They have met a rollback, and had seen no higher count.
  Floors floors_;
  bool node_clock_stepped_ = false;
  bool node_clock_stepped_forward_ = false;
  bool node_clocks_set_back_ = false;
  bool client_clock_wrong_ = false;
  bool keys_deleted_ = false;
  bool wiped_ = false;
  bool has_old_data_ = false;
};

}  // namespace redlock::sim
