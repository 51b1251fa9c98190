#include "core/guard.hpp"

#include <algorithm>

#include "core/context.hpp"

namespace redlock::core {
namespace {

// No guard is anywhere near this long, so a greater age says no more.
Millis bounded(std::int64_t age) { return std::clamp<Millis>(Millis(age), Millis::zero(), std::chrono::days(30)); }

}  // namespace

void Guard::on_health(Node node, const Health& health) {
  Member& member = members_[node];
  if (!context_.config.restart_guard || !health.info) {
    return;
  }
  const Stamp& stamp = health.stamp;
  const bool restarted = !member.run_id.empty() && member.run_id != health.info->run_id;
  if (restarted || health.info->replica || (stamp.id != 0 && member.stamp.id != 0 && stamp.id != member.stamp.id)) {
    lose_stamp(member);
  }
  member.run_id = health.info->run_id;
  member.problem = health.script_error;
  // A check that could not read the stamp proves no loss, and each vote still has to show it.
  if (stamp.id == 0 || health.info->replica) {
    return;
  }
  if (member.stamp.id == 0 && !member.was_seen_to_lose) {
    read_clocks(member, stamp, health.time, health.info->uptime_seconds);
  }
  member.stamp = stamp;
  // After a change, an old stamp only shows that the address now leads to another server, and not since when.
  const Millis watched = member.was_seen_to_lose ? Millis::zero() : bounded(stamp.watched.count());
  member.watched_since = std::min(member.watched_since, context_.now - watched);
  const Millis in_use = std::max(stamp.watched, Millis(context_.wall.latest(context_.now) - stamp.dated_at));
  member.is_old = stamp.dated_at != 0 && bounded(in_use.count()) > context_.config.check_interval();
}

void Guard::lose_stamp(Member& member) const {
  member = {.run_id = member.run_id, .was_seen_to_lose = true, .changed_at = context_.now};
}

// The node's clock and the client's must both say that the time has passed.
void Guard::read_clocks(Member& member, const Stamp& stamp, NodeTime time, std::int64_t uptime_seconds) const {
  const std::int64_t on_node = time / 1000;
  const WallTime on_client = context_.wall.earliest(context_.now);
  if (stamp.dated_at != 0) {
    member.dated_since =
        context_.now - bounded(std::min(on_node - stamp.born_on_node, on_client - stamp.born_on_client));
  } else if (!stamp.wiped) {
    // Uptime is a difference of whole seconds, so it can overstate by one. A step of the node's clock since its start
    // adds to its uptime and to its time alike.
    const std::int64_t uptime = (std::clamp<std::int64_t>(uptime_seconds, 0, on_node / 1000) - 1) * 1000;
    member.up_since = context_.now - bounded(uptime - std::max<std::int64_t>(on_node - on_client, 0));
  }
}

// Nodes that are all without a date are in use for the first time, or were all restarted, and only their uptime can
// tell when. One among nodes with old stamps has restarted, perhaps with its clock behind, which inflates its uptime
// once that is corrected. If most have, their uptime is doubted only while some client may hold a lease.
bool Guard::doubts_uptime() const {
  NodeSet old;
  NodeSet unknown;
  for (const Node node : context_.all_nodes()) {
    if (members_[node].is_old) {
      old.add(node);
    } else if (members_[node].stamp.id == 0 || !context_.roster.fit().has(node)) {
      unknown.add(node);
    }
  }
  return !old.empty() && (context_.is_quorum(old | unknown) || !context_.notes.all().empty());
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
  const Millis longest_ttl = std::max(context.config.max_ttl, context.notes.longest_ttl());
  const bool doubts = doubts_uptime();
  next_review_ = has_quorum && !has_heard_all ? context.gathering_until : never;
  for (const Node node : context.all_nodes()) {
    Member& member = members_[node];
    if (member.has_ended) {
      continue;
    }
    if (!member.is_weighed && member.up_since != never) {
      member.dated_since = doubts ? never : member.up_since;
    }
    const Instant by_clocks = context.config.expiry == Expiry::watched ? never : member.dated_since;
    member.end = std::min({now, member.watched_since, by_clocks}) + longest_ttl + context.config.drift(longest_ttl);
    weigh(member, has_heard_all);
    // Without a stamp no time counts, so each review moves the end on. It must come before that end does.
    if (now < member.end && (member.stamp.id != 0 || context.roster.fit().has(node))) {
      next_review_ = std::min(next_review_, member.end);
    }
  }
}

// Other processes need to know when a guard began, and under `watched` that it has ended.
void Guard::weigh(Member& member, bool has_heard_all) const {
  const bool is_over = context_.now >= member.end;
  if (member.is_weighed) {
    member.has_news = member.has_news || is_over;
  } else if (has_heard_all && member.stamp.id != 0) {
    member.is_weighed = true;
    member.has_news = !is_over || (member.stamp.dated_at == 0 && context_.takes_locks);
  }
  member.has_ended = member.is_weighed && is_over;
}

std::string Guard::reason(Node node) const {
  const Member& member = members_[node];
  if (member.stamp.id == 0 && !member.problem.empty()) {
    return "it may have forgotten locks that are still held, and could not be stamped: " + member.problem;
  }
  if (member.stamp.id == 0 || member.stamp.wiped) {
    return "it was flushed, swapped or promoted, perhaps lately, and may have forgotten locks that are still held";
  }
  if (context_.config.expiry == Expiry::watched) {
    return "no client has watched it for max_ttl since it started, so it may have forgotten locks that are still held";
  }
  return "it may have started less than max_ttl ago, and forgotten locks that are still held";
}

// A health check that was answered in the meantime may have vetted a stamp that was new when the command ran.
bool Guard::is_vetted(Node node, Instant sent, std::uint64_t stamp) const {
  const Member& member = members_[node];
  return !context_.config.restart_guard || (stamp != 0 && stamp == member.stamp.id && sent > member.changed_at);
}

bool Guard::notice_loss(Node node, std::uint64_t stamp) {
  Member& member = members_[node];
  if (member.stamp.id == 0 || member.stamp.id == stamp) {
    return false;
  }
  lose_stamp(member);
  return true;
}

// The times are read after the stamp was seen, so they hold however late the check arrives.
void Guard::tell(Node node, Check& check) {
  Member& member = members_[node];
  const Instant now = context_.now;
  member.has_news = false;
  if (context_.config.restart_guard) {
    check.new_stamp = (context_.entropy() >> 1) | 1;
  }
  if (member.is_weighed) {
    check.known_stamp = member.stamp.id;
    // An operator's client may list too few nodes to know better than their uptime, so it does not pass that on.
    const bool rests_on_uptime = member.up_since != never && member.dated_since != never;
    check.wall_time = rests_on_uptime && !context_.takes_locks ? 0 : context_.wall.latest(now);
    check.age = std::chrono::floor<Millis>(now - std::min(member.watched_since, member.dated_since));
    check.watched = std::chrono::floor<Millis>(now - member.watched_since);
  }
}

}  // namespace redlock::core
