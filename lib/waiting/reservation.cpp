#include "waiting/reservation.hpp"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>
#include <vector>

#include "base/rare_branch.hpp"
#include "protocol/tokens.hpp"

namespace redlock::core {
namespace {

std::chrono::system_clock::time_point time_of(std::string_view token) {
  const std::optional<Holder::Owner> owner = owner_of(token);
  return owner ? owner->since : std::chrono::system_clock::time_point::max();
}

}  // namespace

void Reservation::on_refusal(const Bid& bid, const Round& round, Instant now) {
  // Only the first in the queue reserves permits. A later one has its span when it gets there.
  const bool is_first = round.votes.quorum().is_met_by(round.votes.voted() - round.votes.said(Verdict::queued));
  if (bid.key_count() == 1 || (bid.kind == Kind::permit && !is_first)) {
    return;
  }
  const bool has_lost_turn = bid.kind == Kind::permit ? lets_others_pass_ && is_behind_only_newcomers(bid, round)
                                                      : is_behind_other_name(bid, round);
  if (next_change_ != never) {
    return;
  }
  if (!lets_others_pass_ && (obstacle_ || bid.kind == Kind::permit)) {
    next_change_ = now + span_;
  } else if (REDLOCK_RARE(lets_others_pass_ && has_lost_turn)) {
    next_change_ = now;
  }
}

void Reservation::on_claim(const Bid& bid, Instant now) {
  if (now < next_change_) {
    return;
  }
  next_change_ = never;
  lets_others_pass_ = !lets_others_pass_;
  if (lets_others_pass_) {
    ended_at_ = time_of(bid.token);
  } else {
    span_ = std::min(4 * span_, longest_span);
  }
}

command::Waiting Reservation::waiting(const Bid& bid) const {
  if (lets_others_pass_) {
    return {.lets_others_pass = true, .name = obstacle_ ? bid.names.at(*obstacle_) : ""};
  }
  return {.absence = bid.names.size() > 1 ? span_ : Millis::zero()};
}

// The obstacle is the name that most nodes refuse, and it stays the same for as long as it is one of those. Otherwise
// the last is taken, since a holder of many tends to free them in order.
bool Reservation::is_behind_other_name(const Bid& bid, const Round& round) {
  if (round.bid().names.size() < bid.names.size()) {
    return false;
  }
  std::vector<std::size_t> refusals(bid.names.size());
  for (const auto& [node, vote] : round.claim_votes) {
    if (round.votes.refused().has(node) && vote.name_states.size() == refusals.size()) {
      for (std::size_t name = 0; name < refusals.size(); ++name) {
        refusals[name] += vote.name_states[name] == '-' ? 0U : 1U;
      }
    }
  }
  const auto most = std::ranges::max_element(refusals.rbegin(), refusals.rend());
  if (*most == 0 || (obstacle_ && refusals[*obstacle_] == *most)) {
    return false;
  }
  obstacle_ = static_cast<std::size_t>(refusals.rend() - most - 1);
  return true;
}

// Whether the leases that are older than the end of its reservation would leave it enough. A lease whose record is not
// reported counts as a newcomer, so that a doubt costs others a wait, and does not starve this caller. Those that it
// has held back get a moment to come in any case.
bool Reservation::is_behind_only_newcomers(const Bid& bid, const Round& round) const {
  return time_of(bid.token) - ended_at_ >= first_span &&
         std::ranges::none_of(round.claim_votes, [&](const std::pair<Node, ClaimVote>& each) {
           const auto older = std::ranges::count_if(
               each.second.records, [&](const Record& record) { return time_of(record.token) < ended_at_; });
           return std::cmp_less(bid.permits - older, bid.key_count());
         });
}

}  // namespace redlock::core
