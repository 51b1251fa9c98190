#include "protocol/acquisition.hpp"

#include <algorithm>
#include <utility>

#include "protocol/explain.hpp"
#include "protocol/holding.hpp"
#include "protocol/refusal.hpp"

namespace redlock::protocol {

Acquisition::Acquisition(Context& context, Id id, Request request)
    : Machine(context, id),
      request_(std::move(request)),
      arrival_(context.now),
      wait_until_(after(arrival_, request_.wait)),
      deadline_(after(wait_until_, context.config.node_timeout)) {
  if (waits()) {
    join_line();
  }
}

void Acquisition::advance() {
  if (round_) {
    count_votes();
  } else if (const Instant due = next_attempt_at(); context_.now < due) {
    context_.scheduler.wake_at(*this, due);
  } else {
    try_to_attempt();
  }
}

void Acquisition::close() { refuse(client_closed()); }

void Acquisition::cancel() { refuse(call_cancelled()); }

void Acquisition::on_notice(Node node) {
  retry_timer_.on_notice(context_, node);
  context_.scheduler.nudge(*this);
}

void Acquisition::join_line() {
  // Readers and writers of one name share a line. No name starts with the side namespace.
  std::string key(request_.kind == Kind::permit ? side_namespace : "");
  key += request_.names.front();
  for (std::size_t i = 1; i < request_.names.size(); ++i) {
    key.append(side_namespace).append(request_.names[i]);
  }
  line_ = &*context_.lines.try_emplace(std::move(key)).first;
  place_ = line_->second.insert(line_->second.end(), this);
}

void Acquisition::leave_line() {
  if (!line_) {
    return;
  }
  std::list<Machine*>& callers = line_->second;
  const bool was_first = place_ == callers.begin();
  callers.erase(place_);
  if (callers.empty()) {
    context_.lines.erase(context_.lines.find(line_->first));
  } else if (was_first) {
    context_.scheduler.nudge(*callers.front());
  }
}

// Every caller makes a last attempt when its wait ends, so that its answer comes from the nodes.
Instant Acquisition::next_attempt_at() const {
  if (retry_at_once_ || !line_) {
    return context_.now;
  }
  return place_ == line_->second.begin() ? std::min(retry_timer_.due(context_), wait_until_) : wait_until_;
}

void Acquisition::try_to_attempt() {
  const Instant now = context_.now;
  const Instant gathered_at = std::min(context_.gathering_until, arrival_ + (context_.config.node_timeout / 2));
  if (now < gathered_at && !context_.roster.connecting().empty()) {
    context_.scheduler.watch_nodes(*this);
    context_.scheduler.wake_at(*this, gathered_at);
  } else if (now >= deadline_ || !context_.is_quorum(context_.voters())) {
    park_or_refuse(false);
  } else if (!request_.fenced) {
    attempt(0);
  } else if (const auto time = context_.clock.surely(context_.roster.fit(), now)) {
    attempt(std::max(*time, floor_ + 1));
  } else {
    park_or_refuse(true);
  }
}

void Acquisition::park_or_refuse(bool lacks_only_time) {
  const NodeSet sound = NodeSet::first(context_.config.nodes.size()) - context_.roster.misconfigured();
  // A node that is connecting or behind may answer at any moment. One that is down or guarded is waited for only
  // if the caller asked to wait.
  const bool may_answer = context_.is_quorum(context_.trusted() | context_.roster.connecting());
  const Instant until = may_answer ? deadline_ : wait_until_;
  if (context_.is_quorum(sound) && context_.now < until) {
    context_.scheduler.watch_nodes(*this);
    context_.scheduler.wake_at(*this, until);
  } else {
    refuse(lacks_only_time ? no_cluster_time(context_) : no_quorum(context_, nullptr));
  }
}

void Acquisition::attempt(NodeTime fence) {
  bid_ = make_bid();
  const bool plain = request_.kind == Kind::exclusive && request_.names.size() == 1 && !request_.fenced && !waits();
  start_round({.op = plain ? Op::set : Op::claim, .bid = bid_, .ttl = request_.terms.ttl, .fence = fence},
              context_.reachable());
  touched_ = touched_ | round_->sent;
  resends_before_ = context_.resends;
  retry_at_once_ = false;
  retry_timer_.on_attempt();
  count_votes();
}

std::shared_ptr<const Bid> Acquisition::make_bid() {
  const Config& config = context_.config;
  const NodeSet fit = context_.roster.fit();
  auto bid = std::make_shared<Bid>();
  bid->kind = request_.kind;
  // Fresh for each attempt, so that a late clean-up of one cannot delete the keys of the next.
  bid->token = context_.mint.token(context_.clock.roughly(fit, context_.now));
  if (waits()) {
    bid->ticket = bid_ ? bid_->ticket : context_.mint.ticket(context_.clock.roughly(fit, arrival_), bid->kind, id());
  }
  if (request_.kind == Kind::permit) {
    const auto any = static_cast<int>(context_.entropy() % static_cast<std::uint64_t>(request_.permits));
    tried_permits_.push_back(std::exchange(next_permit_, {}).value_or(any));
    bid->permits = request_.permits;
    bid->pool = config.pool_of(request_.names.front());
    bid->keys.push_back(bid->pool + std::to_string(tried_permits_.back()));
  } else {
    for (const std::string& name : request_.names) {
      bid->keys.push_back(config.key_prefix + name);
    }
  }
  return bid;
}

void Acquisition::count_votes() {
  const NodeSet yes = round_->said(Verdict::yes);
  const NodeSet pending = round_->pending();
  const Instant useless_at = round_->start + context_.config.validity(request_.terms.ttl) - request_.terms.stop_margin;
  if (context_.is_quorum(yes) && context_.now < useless_at) {
    grant();
    return;
  }
  Instant until = std::min({round_->start + context_.config.node_timeout, useless_at, deadline_});
  bool undecided = false;
  if (context_.is_quorum(round_->voted())) {
    undecided = context_.is_quorum(yes | pending);
    until = std::min(until, patience());
  } else {
    // Even if it cannot be won, the rest may still tell `busy` from `unavailable`.
    undecided = context_.is_quorum(round_->voted() | pending);
  }
  if (undecided && context_.now < until) {
    context_.scheduler.wake_at(*this, until);
  } else {
    retry_or_refuse();
  }
}

// Some refusals do not mean that the lock is taken.
bool Acquisition::prepare_instant_retry() {
  const std::size_t quorum = context_.config.quorum();
  if (const auto floor = floor_to_beat(*round_, quorum)) {
    floor_ = std::max(floor_, *floor);
    return true;
  }
  if (request_.kind == Kind::permit) {
    if (const auto permits = promising_permits(*round_, quorum, tried_permits_); !permits.empty()) {
      next_permit_ = permits[context_.entropy() % permits.size()];
      return true;
    }
  }
  // The attempt may have overtaken a release that had to be sent again.
  return context_.resends != resends_before_;
}

void Acquisition::retry_or_refuse() {
  const bool too_late = context_.is_quorum(round_->said(Verdict::yes));
  const bool voted = context_.is_quorum(round_->voted()) && !too_late;
  retry_at_once_ = voted && context_.now < deadline_ && prepare_instant_retry();
  contended_ = contended_ || (voted && !retry_at_once_);
  if (!retry_at_once_) {
    const bool out_of_time = context_.now >= wait_until_;
    if (voted && out_of_time) {
      refuse(busy(context_, *round_, request_.names.front()));
      return;
    }
    if (!voted) {
      Error error = too_late ? granted_too_late() : no_quorum(context_, round_.get());
      if (out_of_time || error.code() == Errc::misconfigured) {
        refuse(std::move(error));
        return;
      }
    }
    tried_permits_.clear();
    retry_timer_.on_failure(context_, *round_);
  }
  give_back();
  leave_round();
  context_.scheduler.nudge(*this);
}

void Acquisition::give_back() {
  const NodeSet to = (round_->sent - round_->refused()) & context_.roster.connected();
  if (waits() && bid_->keys.size() > 1) {
    // A ticket put back on every key would keep others from names that are free.
    auto keys_only = std::make_shared<Bid>(*bid_);
    keys_only->ticket.clear();
    context_.clean_up(std::move(keys_only), to, false);
  } else {
    context_.clean_up(bid_, to, waits());
  }
}

void Acquisition::grant() {
  const Instant start = round_->start;
  const NodeTime fence = round_->command.fence;
  leave_line();
  context_.scheduler.retire(*this);
  auto& lease = context_.scheduler.start<Holding>(context_, id(), bid_, request_.terms, touched_, start);
  context_.actions.emplace_back(Granted{.call = id(),
                                        .bid = bid_,
                                        .fence = request_.fenced ? std::optional(fence) : std::nullopt,
                                        .valid_until = lease.valid_until(),
                                        .contended = contended_});
}

void Acquisition::refuse(Error error) {
  if (bid_) {
    context_.clean_up(bid_, context_.to_clean(touched_), false);
  }
  leave_line();
  context_.scheduler.retire(*this);
  context_.actions.emplace_back(Refused{.call = id(), .error = std::move(error), .contended = contended_});
}

}  // namespace redlock::protocol
