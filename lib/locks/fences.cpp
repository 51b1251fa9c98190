#include "locks/fences.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

#include "base/rare_branch.hpp"

namespace redlock::core {
namespace {

// The floors that these nodes have reported, in rising order.
std::vector<NodeTime> floors_of(const Round& round, NodeSet nodes) {
  std::vector<NodeTime> floors;
  for (const auto& [node, vote] : round.claim_votes) {
    if (nodes.has(node) && vote.floor) {
      floors.push_back(*vote.floor);
    }
  }
  std::ranges::sort(floors);
  return floors;
}

}  // namespace

FloorToBeat floor_to_beat(const Round& round, Millis margin) {
  const Votes& votes = round.votes;
  const Quorum quorum = votes.quorum();
  const std::vector<NodeTime> floors = floors_of(round, votes.said(Verdict::low_fence));
  const std::size_t granted = votes.said(Verdict::yes).size();
  const std::size_t pending = votes.pending().size();
  if (floors.empty() || !quorum.is_met_by(granted + floors.size() + pending)) {
    return {};
  }
  const NodeTime reach = std::chrono::microseconds(margin).count();
  const auto count_up_to = [&](NodeTime limit) {
    return static_cast<std::size_t>(std::ranges::upper_bound(floors, limit) - floors.begin());
  };

  // The usual case: another caller's fence was a little higher.
  const std::size_t near = count_up_to(fence_of(round.command) + reach);
  if (near > 0 && quorum.is_met_by(granted + near + pending)) {
    return {.floor = floors[near - 1]};
  }
  // Only far floors are left. Which of them must be passed, if any, depends on the pending voters.
  if (REDLOCK_RARE(quorum.is_met_by(granted) || !quorum.is_met_by(granted + floors.size()))) {
    return {.awaits_others = true};
  }
  // `needed` is the lowest floor whose passing gives a quorum. `others` could grant a claim without it, once the lock
  // is free on them. If they are a quorum, the claim counts as busy, and the far floor is left alone.
  const NodeTime needed = floors[quorum.size() - granted - 1];
  const std::size_t others = votes.voted().size() - floors.size() + count_up_to(needed - reach);
  if (REDLOCK_RARE(quorum.is_met_by(others))) {
    return {.awaits_others = pending > 0};
  }
  return {.floor = floors[count_up_to(needed + reach) - 1], .awaits_others = quorum.is_met_by(others + pending)};
}

std::optional<NodeTime> shared_high_floor(const Round& round, Millis margin) {
  std::vector<NodeTime> floors = floors_of(round, round.votes.failed());
  std::erase_if(floors, [&](NodeTime floor) { return floor < fence_of(round.command) || leaves_room(floor); });
  // A group with one node has no second node to compare with, so that node's floor is believed.
  const std::size_t others = std::min<std::size_t>(round.votes.quorum().size() - 1, 1);
  for (std::size_t at = floors.size(); at-- > others;) {
    if (REDLOCK_RARE(std::chrono::microseconds(floors[at] - floors[at - others]) <= margin)) {
      return floors[at];
    }
  }
  return std::nullopt;
}

}  // namespace redlock::core
