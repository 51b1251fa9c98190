#include "group/guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string_view>
#include <utility>

#include "base/rare_branch.hpp"

namespace redlock::core {

// The watched time is measured now, and the node stores it only if it still has the same stamp. So it is never too
// long, however late the check arrives.
void Guard::tell(Node node, command::CheckHealth& check) {
  Member& member = members_[node];
  member.has_news = false;
  if (member.void_stamp) {
    check.new_stamp = {.id = (entropy_() >> 1) | 1, .history = member.history};
    check.void_stamp = *member.void_stamp;
  }
  if (const KnownStamp& known = member.known; known.stamp.id != 0) {
    check.known_stamp = known.stamp.id;
    check.known_checks = known.checks;
    check.watched = std::chrono::floor<Millis>(clock_.now() - known.since);
  }
}

void Guard::on_health(Node node, const Health& health, Instant asked) {
  Member& member = members_[node];
  if (!config_.restart_guard || !health.info) {
    return;
  }
  // A restart, SWAPDB or a change of role can bring an old stamp back along with old data. Each changes the history.
  std::string history =
      fmt::format("{}:{}", health.info->run_id, health.risky_calls.swaps + health.risky_calls.role_changes);
  if ((!member.history.empty() && member.history != history) || health.info->replica) {
    lose_stamp(member);
  }
  if (std::exchange(member.run_id, health.info->run_id) != health.info->run_id) {
    member.last_seen = never;
    member.rolled_back_stamp = 0;
  }
  member.history = std::move(history);
  member.risky_calls = health.risky_calls;
  member.problem = health.script_failure ? health.script_failure->cause : "";
  // A check that could not read the stamp is no sign that data was lost. The node may go on voting, since each vote has
  // to show the stamp anyway.
  if (!health.guard || health.info->replica) {
    return;
  }

  const Stamp& stamp = health.guard->stamp;
  const bool is_valid = stamp.id != 0 && stamp.history == member.history;
  if (REDLOCK_RARE(is_valid && has_gone_back(member, *health.guard))) {
    void_rolled_back(member, stamp.id);
    return;
  }
  if (const std::uint64_t known = member.known.stamp.id; !is_valid || REDLOCK_RARE(known != 0 && stamp.id != known)) {
    lose_stamp(member);
  }
  if (is_valid) {
    watch_stamp(member, *health.guard);
  } else {
    member.void_stamp = stamp.id;
    member.has_news = true;
  }
  member.last_seen = asked;
}

bool Guard::has_gone_back(const Member& member, const GuardReading& reading) const {
  const Stamp& stamp = reading.stamp;
  if (stamp.id == member.known.stamp.id) {
    return reading.checks_before.is_behind(member.known.checks);
  }
  // This stamp was not there at the last check. If it has been watched for longer than the time since then, it is not
  // new, and so has come back with a snapshot.
  return REDLOCK_RARE(stamp.id == member.rolled_back_stamp) ||
         REDLOCK_RARE(member.last_seen != never && stamp.watched > config_.time_to_watch(std::chrono::ceil<Millis>(
                                                                       clock_.now() - member.last_seen)));
}

void Guard::watch_stamp(Member& member, const GuardReading& reading) const {
  // Once this client has seen the node lose its data, it believes no stored time. A stamp that has long been watched
  // may belong to another server, to which the address has only just moved.
  const Millis watched = member.lost_at == Instant::min() ? reading.stamp.watched : Millis::zero();
  member.known.stamp = reading.stamp;
  member.known.checks = reading.checks_after;
  member.known.since = std::min(member.known.since, clock_.now() - watched);
  member.void_stamp.reset();
}

void Guard::lose_stamp(Member& member) const {
  member.known = {};
  member.lost_at = clock_.now();
}

// A new process could not tell a stamp that has come back from a sound one. So the next check replaces it, which guards
// the node for every client.
void Guard::void_rolled_back(Member& member, std::uint64_t stamp) const {
  lose_stamp(member);
  member.void_stamp = member.rolled_back_stamp = stamp;
  member.has_news = true;
}

bool Guard::on_vote(Node node, const Memory& memory) {
  Member& member = members_[node];
  KnownStamp& known = member.known;
  if (known.stamp.id == 0) {
    return false;
  }
  if (REDLOCK_RARE(memory.stamp != known.stamp.id)) {
    lose_stamp(member);
    return true;
  }
  if (REDLOCK_RARE(memory.checks.is_behind(known.checks))) {
    void_rolled_back(member, memory.stamp);
    return true;
  }
  known.checks = memory.checks;
  return false;
}

// The right stamp is not enough. If the node lost its data after the command was sent, the command may have run while
// the new stamp was still guarded.
bool Guard::is_vetted(Node node, Instant sent, std::uint64_t stamp) const {
  const Member& member = members_[node];
  return !config_.restart_guard || (stamp != 0 && stamp == member.known.stamp.id && sent > member.lost_at);
}

bool Guard::is_vetted_notice(Node node, Instant sent, const Memory& memory) const {
  return is_vetted(node, sent, memory.stamp) && !REDLOCK_RARE(memory.checks.is_behind(members_[node].known.checks));
}

// Other clients' `max_ttl` is known only once a quorum has answered. Until then a guard can seem to be over too early,
// which does no harm, since nothing is granted without a quorum.
void Guard::review(Millis others_max_ttl) {
  using Phase = KnownStamp::Phase;
  if (!config_.restart_guard) {
    return;
  }
  const Instant now = clock_.now();
  const Quorum quorum = config_.quorum();
  const bool has_quorum = quorum.is_met_by(roster_.fit());
  const bool has_heard_all = has_quorum && (roster_.connecting().empty() || now >= roster_.gathering_until());
  period_ = config_.time_to_watch(std::max(config_.max_ttl, others_max_ttl));
  next_review_ = has_quorum && !has_heard_all ? roster_.gathering_until() : never;

  for (const Node node : quorum.all_nodes()) {
    Member& member = members_[node];
    KnownStamp& known = member.known;
    if (known.phase == Phase::ended) {
      continue;
    }
    member.end = std::min(now, known.since) + period_;
    if (has_heard_all && known.stamp.id != 0) {
      known.phase = Phase::counting;
    }
    if (known.phase == Phase::counting && now >= member.end) {
      known.phase = Phase::ended;
      member.has_news = member.has_news || is_guarded_for_others(node);
    }
    // A fit node with no stamp must stay guarded. Its `end` is only one period away, so a review must come by then, and
    // move it on.
    if (now < member.end && (known.stamp.id != 0 || roster_.fit().has(node))) {
      next_review_ = std::min(next_review_, member.end);
    }
  }
  has_seen_quorum_vote_ = has_seen_quorum_vote_ || (has_heard_all && quorum.is_met_by(roster_.fit() - guarded()));
}

Instant Guard::end_for_quorum(NodeSet nodes) const {
  const Quorum quorum = config_.quorum();
  const auto end_of = [this](Node node) { return end(node); };
  return quorum.is_met_by(nodes) ? quorum.deciding_value(nodes, end_of, std::less{}) : never;
}

bool Guard::is_guarded_for_others(Node node) const {
  const Stamp& stamp = members_[node].known.stamp;
  return stamp.id != 0 && stamp.watched < period_;
}

std::string Guard::reason(Node node) const {
  const Member& member = members_[node];
  if (REDLOCK_RARE(member.known.stamp.id == 0 && !member.problem.empty())) {
    return "it may have forgotten locks that are still held, and could not be stamped: " + member.problem;
  }
  std::string causes;
  const auto add_if = [&](bool holds, std::string_view cause) {
    if (holds) {
      causes.append(causes.empty() ? "" : ", or ").append(cause);
    }
  };
  add_if(member.rolled_back_stamp != 0, "went back to a snapshot");
  add_if(member.risky_calls.flushes > 0, "was flushed");
  add_if(member.risky_calls.swaps > 0, "got SWAPDB");
  add_if(member.risky_calls.role_changes > 0, "got REPLICAOF, which counts even on a master");
  return fmt::format(
      "it has not been watched for max_ttl since it {}, so it may have forgotten locks that are still held",
      causes.empty() ? "started or lost its data" : causes);
}

}  // namespace redlock::core
