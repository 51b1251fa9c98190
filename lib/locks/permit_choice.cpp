#include "locks/permit_choice.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>
#include <variant>

namespace redlock::core {
namespace {

// All permits in turn, from a random one on, so that callers who choose at the same time rarely collide.
std::vector<int> from_any(int permits, Entropy& entropy) {
  std::vector<int> all(static_cast<std::size_t>(permits));
  std::iota(all.begin(), all.end(), 0);
  std::ranges::rotate(all, all.begin() + static_cast<std::ptrdiff_t>(entropy() % all.size()));
  return all;
}

std::vector<NodeSet> vacancies_in(const Round& round) {
  std::vector<NodeSet> vacant_on(static_cast<std::size_t>(round.bid().permits));
  for (const auto& [node, vote] : round.claim_votes) {
    if (round.votes.voted().has(node) && vote.vacancies.size() == vacant_on.size()) {
      for (std::size_t permit = 0; permit < vacant_on.size(); ++permit) {
        if (vote.vacancies[permit] == '1') {
          vacant_on[permit].add(node);
        }
      }
    }
  }
  return vacant_on;
}

}  // namespace

void PermitChoice::fill(Bid& bid, Entropy& entropy) {
  std::vector<int> chosen = next_.empty() ? from_any(bid.permits, entropy) : std::exchange(next_, {});
  chosen.resize(bid.places->size());
  std::ranges::sort(chosen);
  bid.places = std::move(chosen);
}

bool PermitChoice::choose_again(const Round& round, std::size_t count, Entropy& entropy) {
  const Bid& bid = round.bid();
  std::vector<NodeSet> vacancies = vacancies_in(round);
  const auto vacant_on = [&](int permit) -> NodeSet& { return vacancies[static_cast<std::size_t>(permit)]; };
  const auto votes_for = [&](int permit) { return vacant_on(permit).size(); };

  if (!std::get<command::Claim>(round.command).is_poll) {
    failed_.push_back(std::ranges::min(*bid.places, {}, votes_for));
  }
  for (const int permit : failed_) {
    vacant_on(permit) = {};
  }
  std::multimap<std::size_t, int, std::greater<>> by_votes;
  for (const int permit : from_any(bid.permits, entropy)) {
    by_votes.emplace(votes_for(permit), permit);
  }
  // A node grants all or none, so the permits must be vacant on the same nodes.
  // A node that has granted the claim has not said which others are vacant, so any may be.
  NodeSet common = round.votes.voted();
  const NodeSet unknown = round.votes.pending() | round.votes.said(Verdict::yes);
  next_.clear();
  for (const auto& [votes, permit] : by_votes) {
    const NodeSet with_it = common & vacant_on(permit);
    if (next_.size() < count && !with_it.empty() &&
        round.votes.quorum().is_met_by(with_it | unknown)) {
      common = with_it;
      next_.push_back(permit);
    }
  }
  next_.resize(next_.size() == count ? next_.size() : 0);
  return !next_.empty();
}

std::vector<int> permits_left(const Round& round, Entropy& entropy) {
  const std::vector<NodeSet> vacancies = vacancies_in(round);
  std::vector<int> left = from_any(round.bid().permits, entropy);
  std::erase_if(left, [&](int permit) {
    return std::ranges::binary_search(*round.bid().places, permit) ||
           !round.votes.quorum().is_met_by(vacancies[static_cast<std::size_t>(permit)]);
  });
  return left;
}

}  // namespace redlock::core
