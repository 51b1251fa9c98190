#include "locks/standing_claims.hpp"

#include <algorithm>
#include <variant>

namespace redlock::core {

// The time for which the claim has stood is taken from the lease, so it is at most a tenth of that.
Millis StandingClaims::span_for(const Bid& bid, Millis ttl) const {
  const bool stands =
      bid.kind == Kind::exclusive && bid.names.size() == 1 && !bid.ticket.empty() && is_worth_standing();
  return stands ? std::min(longest, ttl / 10) : Millis::zero();
}

void StandingClaims::on_claim(const Round& round) {
  opened_at_ = std::min(opened_at_, round.start);
  fresh_until_ = round.start + (std::get<command::Claim>(round.command).stands_for / 2);
  claims_.back() = std::exchange(claims_.front(), {.version = ballot_of(round.command)->promise.version,
                                                   .start = round.start,
                                                   .proposal = fence_of(round.command),
                                                   .voters = round.votes.voters(),
                                                   .grants = {}});
}

void StandingClaims::on_notice(Node node, const GrantNotice& notice) {
  REDLOCK_ASSERT(is_open());
  has_keys_since_ = std::min(has_keys_since_, nodes_.now());
  for (Claim& claim : claims_) {
    const bool is_plausible = notice.fence >= claim.proposal && leaves_room(notice.fence);
    if (claim.version == notice.version && claim.voters.has(node) && is_plausible &&
        nodes_.believes_notice(node, claim.start, notice.memory)) {
      claim.voters.remove(node);
      claim.add(notice.fence, NodeSet::of(node));
    }
  }
}

// A node raises the proposal above its own floor, so nodes can differ in their fences. Only one that a whole quorum has
// accepted is above every earlier fence and below every later one.
std::optional<StandingClaims::Win> StandingClaims::count(const Round& latest) {
  REDLOCK_ASSERT(is_open() && ballot_of(latest.command)->promise.version == claims_.front().version);
  if (!latest.votes.all_in_favour().empty()) {
    has_keys_since_ = std::min(has_keys_since_, nodes_.now());
  }
  if (!claims_.front().grants.empty()) {
    claims_.front().add(claims_.front().proposal, latest.votes.said(Verdict::yes));
  }
  for (const Claim& claim : claims_) {
    for (const auto& [fence, nodes] : claim.grants) {
      if (nodes_.quorum().is_met_by(nodes)) {
        return Win{claim.start, fence};
      }
    }
  }
  return std::nullopt;
}

void StandingClaims::close() {
  claims_ = {};
  fresh_until_ = Instant::min();
  opened_at_ = has_keys_since_ = never;
}

void StandingClaims::Claim::add(NodeTime fence, NodeSet nodes) {
  const auto known = std::ranges::find(grants, fence, &std::pair<NodeTime, NodeSet>::first);
  if (known == grants.end()) {
    grants.emplace_back(fence, nodes);
  } else {
    known->second = known->second | nodes;
  }
}

}  // namespace redlock::core
