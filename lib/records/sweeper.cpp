#include "records/sweeper.hpp"

#include <algorithm>
#include <utility>

#include "engine/context.hpp"

namespace redlock::core {
namespace {

// A sweep that is later than its pace by this much, or by the pace itself, shows that the client was frozen or cut off.
constexpr Millis least_break{200};

}  // namespace

void Sweeper::sweep(NodeSet nodes) {
  if (context_.watch.has_room_for(Watch::Cause::overdue)) {
    send(nodes, {});
  }
}

void Sweeper::send(NodeSet nodes, std::vector<std::string> names) {
  const Config& config = context_.config;
  const NodeSet to = nodes & context_.able_to_lock();
  if (config.expiry == Expiry::classic || to.empty() || context_.closing != nullptr) {
    return;
  }
  Sweep sweep{.longest_span = config.guard_period(), .names = std::move(names)};
  if (context_.now < own_span_until_) {
    sweep.shortest_span = own_span_;
    sweep.span_life = own_span_ + std::chrono::ceil<Millis>(config.check_interval());
  }
  context_.send({.op = Op::sweep, .arguments = std::make_shared<Arguments>(std::move(sweep))}, to);
}

Duration Sweeper::pace_for(Millis span) const {
  const Duration usual = context_.config.check_interval();
  return span == Millis::zero() ? usual : std::min<Duration>(std::max(span / 10, fastest_pace), usual);
}

void Sweeper::on_reply(Node node, const Reply& reply) {
  const auto* const swept = std::get_if<Swept>(reply.report.get());
  if (swept == nullptr) {
    return;
  }
  for (const Record& record : swept->overdue) {
    context_.watch.add(node, record, Watch::Cause::overdue);
  }
  for (const Record& record : swept->asked_for) {
    context_.watch.add_obstacle(node, record);
  }

  const Instant now = context_.now;
  Member& member = members_[node];
  // A shorter pace hides the longer leases that began under it, so sweeps slow down only by a quarter at a time.
  const Duration pace = member.pace = std::min(pace_for(swept->shortest_span), member.pace + (member.pace / 4));
  member.since = now > member.next_by ? now : member.since;
  member.next_by = now + pace + std::max<Duration>(pace, least_break) + context_.roster.latency(node);
  // A sweep that leaves early, as with a look at names, finds the node resting. The next page is still due after that.
  member.next_page = swept->has_more ? now + page_pause : member.next_page;
  if (now < member.next_page) {
    want(NodeSet::of(node), member.next_page);
  } else if (pace < context_.config.check_interval()) {
    want(NodeSet::of(node), now + pace);
  }
}

bool Sweeper::has_swept_for(Node node, Millis span) const {
  const Member& member = members_[node];
  return context_.now <= member.next_by && context_.now - member.since >= context_.config.time_to_watch(span);
}

void Sweeper::on_promise(Millis span) {
  const Instant now = context_.now;
  const bool is_announced = now < own_span_until_;
  if ((is_announced && span > own_span_) || pace_for(span) == context_.config.check_interval()) {
    return;
  }
  if (!is_announced || span < own_span_) {
    want(context_.all_nodes(), now);
  }
  own_span_ = span;
  own_span_until_ = now + span;
}

void Sweeper::on_pace_notice(Node node) { want(NodeSet::of(node), context_.now + pause); }

// A name that finds no room is watched all the same once its holder has missed a renewal.
void Sweeper::look_at(const std::string& name, NodeSet nodes) {
  if (!nodes.empty() && names_.size() < max_names && context_.watch.has_room_for(Watch::Cause::in_the_way)) {
    names_.insert(name);
    want(nodes, std::max(context_.now, last_look_ + pause));
  }
}

void Sweeper::want(NodeSet nodes, Instant at) {
  wanted_ = wanted_ | nodes;
  next_due_ = std::min(next_due_, at);
}

void Sweeper::act() {
  if (context_.now < next_due_) {
    return;
  }
  next_due_ = never;
  const NodeSet nodes = std::exchange(wanted_, {});
  if (names_.empty()) {
    sweep(nodes);
  } else {
    send(nodes, {names_.begin(), names_.end()});
    names_.clear();
    last_look_ = context_.now;
  }
}

}  // namespace redlock::core
