#include "locks/stay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/rare_branch.hpp"
#include "base/text.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

// Notes the versions of the records with no key. Returns whether one has changed, which shows that its holder is alive.
bool has_any_been_renewed(Stay& stay, const Round& round) {
  bool has_changed = false;
  for (const auto& [node, vote] : round.claim_votes) {
    for (const Record& record : vote.records) {
      if (!record.has_key) {
        const std::uint64_t first_seen = stay.versions.try_emplace({node, record.token}, record.version).first->second;
        has_changed = has_changed || REDLOCK_RARE(first_seen != record.version);
      }
    }
  }
  return has_changed;
}

}  // namespace

// Uptime follows a wall clock, but here it only decides whether the call stays or fails. The guard is as long either
// way.
NodeSet StayRules::nodes_worth_a_stay() const {
  const Config& config = nodes_.config();
  if (!config.stays() || !config.restart_guard || nodes_.guard().has_seen_quorum_vote()) {
    return {};
  }
  return nodes_.reachable() & (nodes_.trusted() | nodes_.roster().up_since(nodes_.now() - config.max_ttl));
}

bool StayRules::meets_unwatched_record(const Round& round) const {
  return nodes_.config().stays() && std::ranges::any_of(round.claim_votes, [&](const std::pair<Node, ClaimVote>& each) {
           return round.votes.said(Verdict::recorded).has(each.first) &&
                  std::ranges::any_of(each.second.records, [&](const Record& record) {
                    return !record.has_key && !sweeper_.has_swept_for(each.first, record.span);
                  });
         });
}

std::optional<Instant> StayRules::within_limit(Stay& stay, Instant until) const {
  stay.limit = std::min(stay.limit, nodes_.now() + nodes_.config().guard_period());
  const Instant end = std::min(until, stay.limit);
  return nodes_.now() < end ? std::optional(end) : std::nullopt;
}

void StayRules::log(Instant until, std::string_view what) {
  journal_.log(LogLevel::warning, fmt::format("staying for {} to watch {}",
                                              in_seconds(std::chrono::ceil<Millis>(until - nodes_.now())), what));
}

std::optional<Instant> StayRules::for_guard(Stay& stay) {
  const Instant end = nodes_.guard().end_for_quorum(nodes_worth_a_stay());
  const std::optional<Instant> until = end == never ? std::nullopt : within_limit(stay, end);
  // All of a client's calls stay for the same guard, so one log line is enough.
  if (until && !std::exchange(has_stayed_for_guard_, true)) {
    log(*until,
        "the nodes: no client has watched a quorum of them for max_ttl, so they may have forgotten locks that are "
        "still held");
    // A node that came back with its data may have dead holders' records too. Those are watched meanwhile.
    sweeper_.sweep(nodes_.all());
  }
  return until;
}

std::optional<Instant> StayRules::for_records(Stay& stay, const Round& round) {
  const bool goes_on = stay.is_for_records();
  if (!is_blocked_only_by_records(round) || (!goes_on && !meets_unwatched_record(round)) ||
      has_any_been_renewed(stay, round)) {
    return std::nullopt;
  }
  const std::optional<Millis> left = time_until_records_end(round);
  const std::optional<Instant> until = left ? within_limit(stay, nodes_.now() + *left) : std::nullopt;
  if (until && !goes_on) {
    log(*until, fmt::format("the last holder of {}: its key is gone, but it did not release the lock, and may still be "
                            "working",
                            core::quoted(round.bid().names.front())));
  }
  return until;
}

}  // namespace redlock::core
