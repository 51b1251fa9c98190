#include "waiting/outage.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/explain.hpp"
#include "group/node_group.hpp"

namespace redlock::core {

void Outage::add(Member& member, Millis outage_wait) {
  member.arrival = nodes_.now();
  by_wait_[outage_wait].push_back(member);
  plan_ping(outage_wait);
}

// When the client was last left without a quorum that is both trusted and owes no answer. It is `never` if it has one.
Instant Outage::silent_since() const {
  const NodeSet trusted = nodes_.trusted();
  if (!nodes_.quorum().is_met_by(trusted)) {
    // Closing a dead connection clears its unanswered commands. That must not count as the end of the outage, so the
    // time that was found before stands.
    return std::min(silent_since_, nodes_.now());
  }
  const auto waiting_since = [this](Node node) { return nodes_.outbox().waiting_since(node); };
  return nodes_.quorum().deciding_value(trusted, waiting_since, std::greater{});
}

// Nodes that have just connected count as guarded until the others have had their moment.
bool Outage::may_answer() const {
  const Roster& roster = nodes_.roster();
  const bool is_gathering = !roster.connecting().empty() && nodes_.now() < roster.gathering_until();
  return nodes_.quorum().is_met_by((is_gathering ? roster.fit() : nodes_.trusted()) | roster.connecting()) ||
         nodes_.is_quorum_connecting();
}

// An `outage_wait` of zero would take every round trip for an outage. So nodes that may yet answer get `node_timeout`,
// and the time to connect.
Millis Outage::allowance(Millis outage_wait) const {
  return outage_wait == Millis::zero() && may_answer() ? nodes_.config().node_timeout : outage_wait;
}

void Outage::plan_ping(Millis outage_wait) {
  ping_at_ = std::min(ping_at_, nodes_.now() + std::clamp(allowance(outage_wait) / 4, Millis(10), Millis(1000)));
}

void Outage::on_no_quorum(Error failure) {
  errors_ = {errors_ ? errors_->first : nodes_.now(), nodes_.now(), std::move(failure)};
}

// When the oldest of the calls fails. Errors count only up to the last one, since the nodes may have recovered since.
Instant Outage::limit_of(Millis outage_wait, const Members& members, Instant silent_since) const {
  if (members.empty()) {
    return never;
  }
  const Instant arrival = members.front().arrival;
  const Millis allowed = allowance(outage_wait);
  const Instant allowed_until = after(std::max(silent_since, arrival), allowed);
  const Instant by_silence = allowed > outage_wait ? nodes_.allow_for_connecting(allowed_until) : allowed_until;
  const Instant by_errors = errors_ ? after(std::max(errors_->first, arrival), outage_wait) : never;
  return REDLOCK_RARE(errors_ && by_errors <= errors_->last) ? std::min(by_silence, by_errors) : by_silence;
}

Instant Outage::next_due() const {
  const Instant since = by_wait_.empty() ? never : silent_since();
  Instant next = never;
  for (const auto& [outage_wait, members] : by_wait_) {
    next = members.empty() ? next : std::min({next, ping_at_, limit_of(outage_wait, members, since)});
  }
  return next;
}

void Outage::act() {
  std::erase_if(by_wait_, [](const auto& entry) { return entry.second.empty(); });
  if (by_wait_.empty()) {
    silent_since_ = ping_at_ = never;
    return;
  }
  const Instant now = nodes_.now();
  silent_since_ = silent_since();
  if (now >= ping_at_) {
    ping_at_ = never;
    nodes_.send(command::ReadClock{}, nodes_.trusted() - nodes_.outbox().silent_since(now));
  }
  for (auto& [outage_wait, members] : by_wait_) {
    plan_ping(outage_wait);
    while (limit_of(outage_wait, members, silent_since_) <= now) {
      // An acquire that has its error already is known to be busy, and was only asking who holds the lock.
      if (Call& call = members.pop_front().call; REDLOCK_RARE(call.error)) {
        call.finish();
      } else {
        call.finish(errors_ && errors_->last == now ? errors_->latest : outage_lasted(nodes_, outage_wait));
      }
    }
  }
}

}  // namespace redlock::core
