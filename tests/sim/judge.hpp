#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/call.hpp"
#include "sim/conditions.hpp"

namespace redlock::sim {

class Client;
class World;

struct Violation {
  std::string rule;  ///< Such as "exclusion".
  std::string detail;
};

/// What the runs came across, so that a test can tell that its checks had something to check.
struct Tally {
  std::array<std::uint64_t, 3> grants{};    ///< By `Kind`.
  std::array<std::uint64_t, 5> batches{};   ///< Those of several commands, by their place in `Command`.
  std::array<std::uint64_t, 9> verdicts{};  ///< By `Verdict`.
  std::map<Errc, std::uint64_t> failures{};
  std::uint64_t lost_scripts = 0;  ///< Commands that a node did not run for that reason.
  std::uint64_t renewals = 0;
  std::uint64_t losses = 0;
  std::uint64_t queries = 0;  ///< Operators' commands that were answered.
  std::uint64_t bursts = 0;
  std::uint64_t passed_on = 0;  ///< Releases that were followed by a claim of their own client.
  std::uint64_t grant_notices = 0;
  std::uint64_t listed_batches = 0;
  std::array<std::uint64_t, 4> hand_overs{};  ///< Those that succeeded, by `Handover::Goal`.
  std::uint64_t refused_adoptions = 0;
  std::uint64_t changes_told = 0;
  std::uint64_t partitions = 0;  ///< Those that workers gained.
  std::uint64_t balances = 0;    ///< Calms in which several workers came to even shares.
  std::uint64_t fences_after_clock_steps = 0;
  std::uint64_t fences_after_data_loss = 0;
  std::uint64_t fences_kept_by_copied_floors = 0;  ///< Checked after both a loss and clocks that were set back.
  std::uint64_t grants_after_stays = 0;

  // Grants that were checked for exclusion after each of these.
  std::array<std::uint64_t, 3> grants_after_node_clock_steps{};  ///< By `Expiry`.
  std::uint64_t grants_with_all_clocks_wrong = 0;
  std::uint64_t grants_after_wipes = 0;
  std::uint64_t grants_after_deleted_keys = 0;
  std::uint64_t grants_after_rollbacks = 0;
  std::uint64_t grants_to_first_release = 0;
};

/// Sees all that happens in true time, and checks each guarantee for as long as its conditions hold.
class Judge {
 public:
  Judge(World& world, Tally& totals) : tally(totals), world_(world) {}

  Tally& tally;

  /// The first one.
  const std::optional<Violation>& violation() const { return violation_; }
  void fail(std::string rule, std::string detail);

  /// While nothing is wrong but the load, no lease may be lost, and no call may blame the nodes.
  void expect_only_load(bool expected = true) { only_load_ = expected; }

  void on_granted(const Client& client, const Call& lease);
  void on_detached(const Client& client, const Call& call);
  void on_renewing(const Client& client, const Call& lease);
  void on_lost(const Client& client, const Call& lease);
  void on_ending(const Client& client, const Call& call);
  void on_turn_ended(Client& client);

  void on_sent(const Client& client, const core::Batch& batch);
  void on_reply(core::Node node, const core::Command& command, const core::Reply& reply);
  void on_disconnected(const Client& client, core::Node node);

  /// Every key but the fence floors, the stamp, the count of checks and the records must be on its way out.
  void check_expiry();

 private:
  struct Lease {
    const Client* client;
    const Call* call;
  };

  struct Fence {
    std::int64_t number;
    Time began;
    Time granted;
  };

  /// A token that has not been cleaned up everywhere.
  struct Attempt {
    const Client* client;  ///< Null for a handle's token, which is meant to stay.
    Time began;
    core::NodeSet owed;
    Conditions::Floors floors{};  ///< As they were when it began.
    const Call* lease = nullptr;
  };

  Attempt* find_attempt(const core::Bid& bid);
  void check_exclusion(const Client& client, const Call& lease);
  void check_hand_over(const Client& client, const Call& call);
  void check_fence(const Client& client, const Call& lease);
  void check_deadline(const Client& client, const Call& call, core::Instant next_turn);
  void check_clean_ups(Client& client);

  World& world_;
  std::optional<Violation> violation_;
  std::map<std::string, std::vector<Lease>> leases_;  ///< By name.
  std::vector<Lease> grants_;
  std::map<std::string, Attempt> attempts_;  ///< By token.
  std::map<std::string, std::vector<Fence>> fences_;
  bool only_load_ = false;
};

}  // namespace redlock::sim
