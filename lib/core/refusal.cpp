#include "core/refusal.hpp"

#include <algorithm>

namespace redlock::core {

std::optional<Millis> time_until_vacant(const Round& round, std::size_t quorum) {
  std::vector<std::int64_t> times(round.said(Verdict::yes).size(), 0);
  for (const auto& [node, reply] : round.details) {
    if ((round.said(Verdict::no) | round.said(Verdict::queued)).has(node) && reply.number >= 0) {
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

std::optional<NodeTime> floor_to_beat(const Round& round, std::size_t quorum) {
  const NodeSet low = round.said(Verdict::low_fence);
  if (low.empty() || (low | round.said(Verdict::yes) | round.pending()).size() < quorum) {
    return std::nullopt;
  }
  NodeTime floor = 0;
  for (const auto& [node, reply] : round.details) {
    if (low.has(node)) {
      floor = std::max(floor, reply.number);
    }
  }
  return floor;
}

std::vector<int> promising_permits(const Round& round, std::size_t quorum, const std::vector<int>& tried) {
  std::vector<std::size_t> vacant_on(static_cast<std::size_t>(round.command.bid->permits));
  for (const auto& [node, reply] : round.details) {
    if (round.voted().has(node) && reply.text.size() == vacant_on.size()) {
      for (std::size_t permit = 0; permit < vacant_on.size(); ++permit) {
        vacant_on[permit] += reply.text[permit] == '1' ? 1U : 0U;
      }
    }
  }
  for (const int permit : tried) {
    vacant_on[static_cast<std::size_t>(permit)] = 0;
  }
  const std::size_t most = std::ranges::max(vacant_on);
  std::vector<int> permits;
  if (most > 0 && most + round.pending().size() >= quorum) {
    for (std::size_t permit = 0; permit < vacant_on.size(); ++permit) {
      if (vacant_on[permit] == most) {
        permits.push_back(static_cast<int>(permit));
      }
    }
  }
  return permits;
}

}  // namespace redlock::core
