#include "locks/permit_choice.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <variant>

namespace redlock::core {
namespace {

std::vector<int> all_of(int permits) {
  std::vector<int> all(static_cast<std::size_t>(permits));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// Makes the permits start from a random one of them, so that callers who choose at the same time rarely collide.
void start_from_any(std::span<int> permits, Entropy& entropy) {
  if (!permits.empty()) {
    std::ranges::rotate(permits, permits.begin() + static_cast<std::ptrdiff_t>(entropy() % permits.size()));
  }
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
  std::vector<int> chosen = std::exchange(next_, {});
  if (chosen.empty()) {
    chosen = all_of(bid.permits);
    start_from_any(chosen, entropy);
  }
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
  std::vector<int> by_votes = all_of(bid.permits);
  std::ranges::sort(by_votes, {}, [&](int permit) { return std::pair(max_nodes - votes_for(permit), permit); });
  start_from_any(std::ranges::equal_range(by_votes, votes_for(by_votes.front()), std::greater{}, votes_for), entropy);
  // A node grants all or none, so the permits must be vacant on the same nodes.
  // A node that has granted the claim has not said which others are vacant, so any may be.
  NodeSet common = round.votes.voted();
  const NodeSet unknown = round.votes.pending() | round.votes.said(Verdict::yes);
  next_.clear();
  for (const int permit : by_votes) {
    const NodeSet with_it = common & vacant_on(permit);
    if (next_.size() < count && !with_it.empty() && round.votes.quorum().is_met_by(with_it | unknown)) {
      common = with_it;
      next_.push_back(permit);
    }
  }
  next_.resize(next_.size() == count ? next_.size() : 0);
  return !next_.empty();
}

std::vector<int> permits_left(const Round& round, Entropy& entropy) {
  const std::vector<NodeSet> vacancies = vacancies_in(round);
  std::vector<int> left = all_of(round.bid().permits);
  std::erase_if(left, [&](int permit) {
    return std::ranges::binary_search(*round.bid().places, permit) ||
           !round.votes.quorum().is_met_by(vacancies[static_cast<std::size_t>(permit)]);
  });
  start_from_any(left, entropy);
  return left;
}

}  // namespace redlock::core
