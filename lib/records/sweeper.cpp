#include "records/sweeper.hpp"

#include <algorithm>
#include <utility>

#include "base/rare_branch.hpp"

namespace redlock::core {
namespace {

// A sweep that is late by this much, and by a whole interval, shows that the client was frozen or cut off.
constexpr Millis least_break{200};

}  // namespace

void Sweeper::sweep(NodeSet nodes) {
  const Config& config = nodes_.config();
  const NodeSet to = nodes & nodes_.able_to_lock();
  if (config.expiry == Expiry::classic || to.empty() || is_stopped_ ||
      !expiry_.has_room_for(RecordExpiry::Cause::overdue)) {
    return;
  }
  command::Sweep sweep{.longest_span = config.guard_period()};
  for (const Node node : to) {
    Member& member = members_[node];
    if (!member.has_seat || nodes_.now() >= member.seat_asked_at + config.check_interval()) {
      sweep.seat_life = std::chrono::ceil<Millis>(config.check_interval() * 3 / 2) + fastest_pace;
      member.seat_asked_at = nodes_.now();
    }
  }
  if (nodes_.now() < own_span_until_) {
    sweep.shortest_span = own_span_;
    sweep.span_life = own_span_ + std::chrono::ceil<Millis>(config.check_interval());
  }
  nodes_.send(sweep, to);
}

Duration Sweeper::interval_for(Millis span) const {
  const Duration usual = nodes_.config().check_interval();
  return span == Millis::zero() ? usual : std::min<Duration>(std::max(span / 10, fastest_pace), usual);
}

void Sweeper::on_swept(Node node, const Swept& swept) {
  for (const Record& record : swept.overdue) {
    expiry_.add(node, record, RecordExpiry::Cause::overdue);
  }

  const Instant now = nodes_.now();
  Member& member = members_[node];
  member.has_seat = swept.shortest_span > Millis::zero();
  // The node stores only the shortest span. When that lapses, leases that are nearly as short may still be held, and
  // their clients have yet to say so. So sweeps slow down only by a quarter at a time.
  const Duration interval = member.interval =
      std::min(interval_for(swept.shortest_span), member.interval + (member.interval / 4));
  member.since = now > member.next_by ? now : member.since;
  member.next_by = now + interval + std::max<Duration>(interval, least_break) + nodes_.roster().latency(node);
  // A sweep that comes before the next page is due, as one with a health check can, finds the node resting and reports
  // no more. That must not cancel the next page.
  member.next_page = REDLOCK_RARE(swept.has_more) ? now + page_pause : member.next_page;
  if (now < member.next_page) {
    want(NodeSet::of(node), member.next_page);
  } else if (interval < nodes_.config().check_interval()) {
    want(NodeSet::of(node), now + interval);
  }
}

bool Sweeper::has_swept_for(Node node, Millis span) const {
  const Member& member = members_[node];
  return nodes_.now() <= member.next_by && nodes_.now() - member.since >= nodes_.config().time_to_watch(span);
}

void Sweeper::on_promise(Millis span) {
  const Instant now = nodes_.now();
  const bool is_announced = now < own_span_until_;
  if ((is_announced && span > own_span_) || interval_for(span) == nodes_.config().check_interval()) {
    return;
  }
  if (!is_announced || span < own_span_) {
    want(nodes_.all(), now);
  }
  own_span_ = span;
  own_span_until_ = now + span;
}

void Sweeper::on_pace_notice(Node node) { want(NodeSet::of(node), nodes_.now() + pause); }

void Sweeper::want(NodeSet nodes, Instant at) {
  wanted_ = wanted_ | nodes;
  next_due_ = std::min(next_due_, at);
}

void Sweeper::act() {
  if (nodes_.now() < next_due_) {
    return;
  }
  next_due_ = never;
  sweep(std::exchange(wanted_, {}));
}

}  // namespace redlock::core
