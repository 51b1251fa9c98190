#include "locks/refusal.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <variant>
#include <vector>

namespace redlock::core {
namespace {

// The nodes in `open` have nothing in the way, and the votes of those in `blocked` may say when they will not.
std::optional<Millis> time_until_quorum(const Round& round, NodeSet open, NodeSet blocked) {
  std::array<Millis, max_nodes> times{};
  for (const auto& [node, vote] : round.claim_votes) {
    if (const std::optional<Millis> time = vote.vacant_in(); time && blocked.has(node)) {
      times[node] = *time;
      open.add(node);
    }
  }
  const Quorum quorum = round.votes.quorum();
  if (!quorum.is_met_by(open)) {
    return std::nullopt;
  }
  // A key lives through its last millisecond.
  return quorum.deciding_value(open, [&](Node node) { return times[node]; }, std::less{}) + Millis(1);
}

// A fence that is too low is no obstacle, since the next attempt proposes a higher one.
NodeSet open_nodes(const Votes& votes) {
  return votes.said(Verdict::yes) | votes.said(Verdict::open) | votes.said(Verdict::low_fence);
}

// How the round would stand if records with no key did not refuse it. It is lost if there are none.
Outcome outcome_but_for_records(const Votes& votes) {
  const NodeSet recorded = votes.said(Verdict::recorded);
  return recorded.empty() ? Outcome::lost : votes.quorum().outcome(recorded | open_nodes(votes), votes.pending());
}

}  // namespace

std::optional<Millis> time_until_vacant(const Round& round) {
  const Votes& votes = round.votes;
  return time_until_quorum(round, votes.said(Verdict::yes) | votes.said(Verdict::open),
                           votes.refused() - votes.said(Verdict::low_fence));
}

std::optional<Millis> time_until_records_end(const Round& round) {
  return time_until_quorum(round, open_nodes(round.votes), round.votes.said(Verdict::recorded));
}

bool is_blocked_by_records(const Round& round) { return outcome_but_for_records(round.votes) != Outcome::lost; }

bool is_blocked_only_by_records(const Round& round) { return outcome_but_for_records(round.votes) == Outcome::won; }

bool is_explained_by(Verdict refusal, const Votes& votes) {
  const NodeSet refusing = votes.said(refusal);
  return !refusing.empty() && (votes.refused() == refusing || votes.quorum().is_ruled_out_by(refusing));
}

bool lacked_script(const Round& round) {
  return std::ranges::any_of(round.failures,
                             [](const auto& each) { return each.second.kind == Failure::Kind::unloaded; });
}

NodeSet nodes_with_room(const Round& round) {
  NodeSet nodes = open_nodes(round.votes);
  const auto* const claim = std::get_if<command::Claim>(&round.command);
  for (const auto& [node, vote] : round.claim_votes) {
    // The bid of a poll has fewer permits than the caller wants, but a poll that finds room says so in its verdict.
    if (claim != nullptr && !claim->is_poll && round.votes.said(Verdict::no).has(node) &&
        std::cmp_greater_equal(std::ranges::count(vote.vacancies, '1'), round.bid().key_count())) {
      nodes.add(node);
    }
  }
  return nodes;
}

std::optional<KnownHolder> holder_in_way(const Round& round) {
  std::vector<const Holders*> answers;
  for (const auto& [node, vote] : round.claim_votes) {
    if (round.votes.refused().has(node)) {
      answers.push_back(&vote.holders);
    }
  }
  return agree_on_holder(answers, (round.votes.quorum().all_nodes() - round.votes.voted()).size(),
                         round.votes.quorum());
}

}  // namespace redlock::core
