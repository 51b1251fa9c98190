#include "locks/refusal.hpp"

#include <algorithm>

namespace redlock::core {

namespace {

// The nodes in `open` have nothing in the way, and the replies of those in `blocked` say when they will not.
std::optional<Millis> time_until_quorum(const Round& round, NodeSet open, NodeSet blocked, std::size_t quorum) {
  std::vector<std::int64_t> times(open.size(), 0);
  for (const auto& [node, reply] : round.details) {
    if (blocked.has(node) && reply.number >= 0) {
      times.push_back(reply.number);
    }
  }
  if (times.size() < quorum) {
    return std::nullopt;
  }
  std::ranges::sort(times);
  // A key lives through its last millisecond.
  return Millis(times[quorum - 1] + 1);
}

// A fence that is too low is no obstacle, since the next attempt proposes a higher one.
NodeSet open_nodes(const Round& round) { return round.said(Verdict::yes) | round.said(Verdict::low_fence); }

}  // namespace

std::optional<Millis> time_until_vacant(const Round& round, std::size_t quorum) {
  return time_until_quorum(round, round.said(Verdict::yes), round.refused() - round.said(Verdict::low_fence), quorum);
}

std::optional<Millis> time_until_records_end(const Round& round, std::size_t quorum) {
  return time_until_quorum(round, open_nodes(round), round.said(Verdict::recorded), quorum);
}

FloorToBeat floor_to_beat(const Round& round, std::size_t quorum, Millis margin) {
  std::vector<NodeTime> floors;
  for (const auto& [node, reply] : round.details) {
    if (round.said(Verdict::low_fence).has(node)) {
      floors.push_back(reply.number);
    }
  }
  const std::size_t granted = round.said(Verdict::yes).size();
  const std::size_t pending = round.pending().size();
  if (floors.empty() || granted + floors.size() + pending < quorum) {
    return {};
  }
  std::ranges::sort(floors);
  const NodeTime reach = std::chrono::microseconds(margin).count();
  const auto count_up_to = [&](NodeTime limit) {
    return static_cast<std::size_t>(std::ranges::upper_bound(floors, limit) - floors.begin());
  };

  const std::size_t near = count_up_to(round.command.fence + reach);
  if (near > 0 && granted + near + pending >= quorum) {
    return {.floor = floors[near - 1]};
  }
  if (granted >= quorum || granted + floors.size() < quorum) {
    return {.awaits_others = true};
  }
  const NodeTime needed = floors[quorum - granted - 1];
  const std::size_t others = round.voted().size() - floors.size() + count_up_to(needed - reach);
  if (others >= quorum) {
    return {.awaits_others = pending > 0};
  }
  return {.floor = floors[count_up_to(needed + reach) - 1], .awaits_others = others + pending >= quorum};
}

std::optional<NodeTime> shared_high_floor(const Round& round, std::size_t quorum, Millis margin) {
  std::vector<NodeTime> floors;
  for (const auto& [node, reply] : round.details) {
    if (round.said(Verdict::failed).has(node) && reply.number >= round.command.fence && !leaves_room(reply.number)) {
      floors.push_back(reply.number);
    }
  }
  std::ranges::sort(floors);
  const std::size_t others = std::min<std::size_t>(quorum - 1, 1);
  for (std::size_t at = floors.size(); at-- > others;) {
    if (std::chrono::microseconds(floors[at] - floors[at - others]) <= margin) {
      return floors[at];
    }
  }
  return std::nullopt;
}

bool is_blocked_by_records(const Round& round, std::size_t quorum) {
  const NodeSet recorded = round.said(Verdict::recorded);
  return !recorded.empty() && (recorded | open_nodes(round) | round.pending()).size() >= quorum;
}

bool is_blocked_only_by_records(const Round& round, std::size_t quorum) {
  const NodeSet recorded = round.said(Verdict::recorded);
  return !recorded.empty() && (recorded | open_nodes(round)).size() >= quorum;
}

bool is_explained_by(Verdict refusal, const Round& round, std::size_t nodes, std::size_t quorum) {
  const NodeSet refusing = round.said(refusal);
  return !refusing.empty() && ((round.refused() - refusing).empty() || nodes - refusing.size() < quorum);
}

}  // namespace redlock::core
