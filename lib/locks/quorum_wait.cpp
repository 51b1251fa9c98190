#include "locks/quorum_wait.hpp"

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"

namespace redlock::core {

QuorumWait::QuorumWait(const LockParts& parts, Call& call, const Request& request)
    : parts_(parts),
      nodes_(parts.leases.dispatcher.nodes),
      wait_(request.wait),
      outage_wait_(request.outage_wait),
      in_outage_(call) {}

void QuorumWait::begin() {
  arrival_ = nodes_.now();
  until_ = after(arrival_, wait_);
  deadline_ = after(until_, nodes_.config().node_timeout);
  if (outage_wait_) {
    parts_.outage.add(in_outage_, *outage_wait_);
  }
}

std::optional<Result<Instant>> QuorumWait::delay(bool waited_for_room) {
  const Roster& roster = nodes_.roster();
  const Instant halfway = std::max(arrival_, nodes_.connected_at()) + (nodes_.config().node_timeout / 2);
  const Instant gathered_at = std::min({roster.gathering_until(), halfway, deadline()});
  if (nodes_.now() < gathered_at && !roster.connecting().empty()) {
    return gathered_at;
  }
  if (REDLOCK_RARE(!nodes_.notes().refusal().empty())) {
    return tl::unexpected(quorums_miss(nodes_));
  }
  // A call whose time has run out while it waited for room goes on to the window, which fails it as `overloaded`.
  if ((nodes_.now() >= deadline() && !waited_for_room) || !nodes_.can_vote()) {
    return without_quorum(false);
  }
  return std::nullopt;
}

Result<Instant> QuorumWait::without_quorum(bool lacks_only_time) {
  // A node that is connecting or behind may answer at any moment, so even a call with no `wait` gives it until the
  // deadline. That holds too if its answer decides whether the call stays. A node that is down or guarded is waited for
  // only as long as the caller has asked.
  const Quorum quorum = nodes_.quorum();
  const NodeSet connecting = nodes_.roster().connecting();
  const Outcome stays = quorum.outcome(parts_.stays.nodes_worth_a_stay(), connecting);
  const bool may_answer =
      quorum.is_met_by(nodes_.trusted() | connecting) || nodes_.is_quorum_connecting() || stays == Outcome::pending;
  Instant until = may_answer ? deadline() : until_;
  if (nodes_.now() >= until && stays == Outcome::won && stay_for_guard()) {
    until = until_;
  }
  if (!quorum.is_ruled_out_by(nodes_.roster().misconfigured()) && nodes_.now() < until) {
    return until;
  }
  return tl::unexpected(REDLOCK_RARE(lacks_only_time) ? no_cluster_time(nodes_) : no_quorum(nodes_));
}

void QuorumWait::stay_until(Instant end) {
  has_stayed_ = true;
  until_ = end;
  deadline_ = end + nodes_.config().node_timeout;
}

bool QuorumWait::stay_for_records(const Round& round) {
  const std::optional<Instant> end = parts_.stays.for_records(stay_, round);
  if (end) {
    stay_until(*end);
  }
  return end.has_value();
}

// Clients that watch the same stamps all try at the same moment, and can split the votes between them. So the call
// waits in the queue for a few round trips more, in which the oldest of them is granted.
bool QuorumWait::stay_for_guard() {
  const std::optional<Instant> end = parts_.stays.for_guard(stay_);
  if (!end) {
    return false;
  }
  stay_until(*end);
  Duration round_trip{};
  for (const Node node : nodes_.reachable()) {
    round_trip = std::max(round_trip, nodes_.roster().latency(node));
  }
  until_ += std::min<Duration>(scheduling_slack + (4 * round_trip), nodes_.config().node_timeout / 2);
  return true;
}

}  // namespace redlock::core
