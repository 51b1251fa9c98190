#include "group/guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/context.hpp"

namespace redlock::core {

void Guard::on_health(Node node, const Health& health, Instant asked) {
  Member& member = members_[node];
  if (!context_.config.restart_guard || !health.info) {
    return;
  }
  // A swap or a change of role can bring an old stamp back along with old data, and so can a restart.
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
  member.problem = health.script_error;
  // A check that could not read the stamp proves no loss, and each vote still has to show it.
  if (!health.has_script_reply || health.info->replica) {
    return;
  }

  const Stamp& stamp = health.stamp;
  const bool is_valid = stamp.id != 0 && stamp.history == member.history;
  if (is_valid && has_gone_back(member, health)) {
    void_rolled_back(member, stamp.id);
    return;
  }
  if (const std::uint64_t known = member.watching.stamp.id; !is_valid || (known != 0 && stamp.id != known)) {
    lose_stamp(member);
  }
  if (is_valid) {
    watch_stamp(member, health);
  } else {
    member.void_stamp = stamp.id;
    member.has_news = true;
  }
  member.last_seen = asked;
}

bool Guard::has_gone_back(const Member& member, const Health& health) const {
  const Stamp& stamp = health.stamp;
  if (stamp.id == member.watching.stamp.id) {
    return health.checks_before.is_behind(member.watching.checks);
  }
  // A stamp that was made after the last check cannot have been watched for longer than the time since then.
  return stamp.id == member.rolled_back_stamp ||
         (member.last_seen != never &&
          stamp.watched > context_.config.time_to_watch(std::chrono::ceil<Millis>(context_.now - member.last_seen)));
}

void Guard::watch_stamp(Member& member, const Health& health) const {
  // After a loss, an old stamp only shows that the address now leads to another server, and not since when.
  const Millis watched = member.lost_at == Instant::min() ? health.stamp.watched : Millis::zero();
  member.watching.stamp = health.stamp;
  member.watching.checks = health.checks_after;
  member.watching.since = std::min(member.watching.since, context_.now - watched);
  member.void_stamp.reset();
}

void Guard::lose_stamp(Member& member) const {
  member.watching = {};
  member.lost_at = context_.now;
}

// A new process could not tell this stamp from a sound one, so it is replaced. That guards the node for everybody.
void Guard::void_rolled_back(Member& member, std::uint64_t stamp) const {
  lose_stamp(member);
  member.void_stamp = member.rolled_back_stamp = stamp;
  member.has_news = true;
}

bool Guard::on_vote(Node node, const Memory& memory) {
  Member& member = members_[node];
  Watching& watching = member.watching;
  if (watching.stamp.id == 0) {
    return false;
  }
  if (memory.stamp != watching.stamp.id) {
    lose_stamp(member);
    return true;
  }
  if (memory.checks.is_behind(watching.checks)) {
    void_rolled_back(member, memory.stamp);
    return true;
  }
  watching.checks = memory.checks;
  return false;
}

// A health check that was answered in the meantime may have vetted a stamp that was new when the command ran.
bool Guard::is_vetted(Node node, Instant sent, std::uint64_t stamp) const {
  const Member& member = members_[node];
  return !context_.config.restart_guard || (stamp != 0 && stamp == member.watching.stamp.id && sent > member.lost_at);
}

// Until a quorum has been heard the result is provisional. That does no harm, since nothing is granted without one.
void Guard::review() {
  const Context& context = context_;
  const Instant now = context.now;
  if (!context.config.restart_guard) {
    return;
  }
  const bool has_quorum = context.is_quorum(context.roster.fit());
  const bool has_heard_all = has_quorum && (context.roster.connecting().empty() || now >= context.gathering_until);
  period_ = context.config.time_to_watch(std::max(context.config.max_ttl, context.notes.longest_ttl()));
  next_review_ = has_quorum && !has_heard_all ? context.gathering_until : never;
  for (const Node node : context.all_nodes()) {
    Member& member = members_[node];
    Watching& watching = member.watching;
    if (watching.has_ended) {
      continue;
    }
    member.end = std::min(now, watching.since) + period_;
    watching.is_weighed = watching.is_weighed || (has_heard_all && watching.stamp.id != 0);
    watching.has_ended = watching.is_weighed && now >= member.end;
    member.has_news = member.has_news || (watching.has_ended && is_guarded_for_others(node));
    // Without a stamp no time counts, so each review moves the end on. It must come before that end does.
    if (now < member.end && (watching.stamp.id != 0 || context.roster.fit().has(node))) {
      next_review_ = std::min(next_review_, member.end);
    }
  }
  has_seen_quorum_vote_ = has_seen_quorum_vote_ || (has_heard_all && context.is_quorum(context.trusted()));
}

Instant Guard::end_for_quorum(NodeSet nodes) const {
  std::vector<Instant> ends;
  for (const Node node : nodes) {
    ends.push_back(end(node));
  }
  std::ranges::sort(ends);
  return context_.is_quorum(nodes) ? ends[context_.config.quorum() - 1] : never;
}

bool Guard::is_guarded_for_others(Node node) const {
  const Stamp& stamp = members_[node].watching.stamp;
  return stamp.id != 0 && stamp.watched < period_;
}

std::string Guard::reason(Node node) const {
  const Member& member = members_[node];
  if (member.watching.stamp.id == 0 && !member.problem.empty()) {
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

// The time is read after the stamp was seen, so it holds however late the check arrives.
void Guard::tell(Node node, Check& check) {
  Member& member = members_[node];
  member.has_news = false;
  if (member.void_stamp) {
    check.new_stamp = {.id = (context_.entropy() >> 1) | 1, .history = member.history};
    check.void_stamp = *member.void_stamp;
  }
  if (const Watching& watching = member.watching; watching.stamp.id != 0) {
    check.known_stamp = watching.stamp.id;
    check.known_checks = watching.checks;
    check.watched = std::chrono::floor<Millis>(context_.now - watching.since);
  }
}

}  // namespace redlock::core
