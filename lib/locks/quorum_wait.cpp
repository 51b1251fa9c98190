#include "locks/quorum_wait.hpp"

#include <algorithm>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"
#include "leases/release.hpp"

namespace redlock::core {

void LockCall::begin() {
  const Request& request = request_.value();
  arrival_ = context_->now;
  wait_until_ = after(arrival_, request.wait);
  deadline_ = after(wait_until_, context_->config.node_timeout);
  if (request.outage_wait) {
    context_->outage.add(*this, *request.outage_wait);
  }
  make_first_attempt();
}

// This runs on the engine's thread, and so uses another heap than the caller's. On one heap, each lease would take part
// of the hole that a call had left, and waste the rest.
void LockCall::make_first_attempt() {
  Request& request = request_.value();
  const std::size_t places = request.kind == Kind::permit ? static_cast<std::size_t>(request.count) : 0;
  attempt_ = std::make_shared<Holding>(Bid{.kind = request.kind,
                                           .names = std::move(request.names),
                                           .places = std::vector<int>(places),
                                           .permits = request.permits,
                                           .payload = std::move(request.payload)},
                                       std::move(request.terms));
  request_.reset();
}

void LockCall::on_finished(Context& /*context*/) { Listed<FailsInOutage>::unlink(); }

// A call that is known to be busy keeps that error. It was only waiting to learn whether the key is data.
void LockCall::fail_in_outage(Error failure) { finish(error ? std::nullopt : std::optional(std::move(failure))); }

bool LockCall::can_ask_nodes() {
  Context& context = *context_;
  const Instant gathered_at = std::min(context.gathering_until, arrival_ + (context.config.node_timeout / 2));
  if (context.now < gathered_at && !context.roster.connecting().empty()) {
    context.scheduler.watch_nodes(*this);
    context.scheduler.wake_at(*this, gathered_at);
    return false;
  }
  if (context.is_refused()) {
    finish(quorums_miss(context));
    return false;
  }
  if ((context.now >= deadline_ && !waited_for_room_) || !context.is_quorum(context.voters())) {
    wait_for_nodes_or_fail(false);
    return false;
  }
  return true;
}

void LockCall::wait_for_nodes_or_fail(bool lacks_only_time) {
  Context& context = *context_;
  const NodeSet sound = context.all_nodes() - context.roster.misconfigured();
  // A node that is connecting or behind may answer at any moment. One that is down or guarded is waited for only
  // if the caller asked to wait.
  const NodeSet connecting = context.roster.connecting();
  const NodeSet worth_a_stay = Stay::nodes_worth_it(context);
  const bool may_answer = context.is_quorum(context.trusted() | connecting) ||
                          (!context.is_quorum(worth_a_stay) && context.is_quorum(worth_a_stay | connecting));
  Instant until = may_answer ? deadline_ : wait_until_;
  if (context.now >= until && context.is_quorum(worth_a_stay) && stay_for_guard()) {
    until = wait_until_;
  }
  if (context.is_quorum(sound) && context.now < until) {
    context.scheduler.watch_nodes(*this);
    context.scheduler.wake_at(*this, until);
  } else {
    finish(lacks_only_time ? no_cluster_time(context) : no_quorum(context, nullptr));
  }
}

Stay& LockCall::stay() {
  if (!stay_) {
    stay_ = std::make_unique<Stay>();
  }
  return *stay_;
}

void LockCall::stay_until(Instant end) {
  wait_until_ = end;
  deadline_ = end + context_->config.node_timeout;
  if (!std::exchange(waits_, true)) {
    on_began_to_wait();
  }
}

// Clients that watch the same stamps all try at the same moment, and can split the votes between them. So the call
// queues for a few round trips, in which the oldest of them is granted.
bool LockCall::stay_for_guard() {
  Context& context = *context_;
  const std::optional<Instant> end = stay().for_guard(context);
  if (!end) {
    return false;
  }
  stay_until(*end);
  Duration round_trip{};
  for (const Node node : context.reachable()) {
    round_trip = std::max(round_trip, context.roster.latency(node));
  }
  wait_until_ += std::min<Duration>(scheduling_slack + (4 * round_trip), context.config.node_timeout / 2);
  return true;
}

void LockCall::draw_token() {
  Context& context = *context_;
  if (!attempt_->bid.token.empty()) {
    attempt_ = std::make_shared<Holding>(attempt_->bid, attempt_->terms);
  }
  attempt_->bid.token = context.tokens.token(context.clock.roughly(context.roster.fit(), context.now));
  attempt_->bid.may_have_records = context.config.expiry != Expiry::classic;
}

void LockCall::send_attempt(Command command, NodeSet to) {
  command.bid = Holding::bid_of(attempt_);
  command.ttl = attempt_->terms.ttl;
  command.promise = attempt_->promise(*context_, command.ttl);
  start_round(std::move(command), to);
  touched_ = touched_ | to;
}

Instant LockCall::useless_at() const {
  return round_->start + context_->config.validity(attempt_->terms.ttl) - attempt_->terms.stop_margin;
}

void LockCall::clean_up_attempts(Context& context) {
  clean_up(context, {.op = Op::release, .bid = Holding::bid_of(attempt_)}, context.to_release(touched_));
}

void LockCall::report_acquire(Context& context, bool contended, std::string_view previous_token) {
  // A call that failed before it began is counted too, and its event needs the names that it asked for.
  if (!attempt_) {
    make_first_attempt();
    arrival_ = context.now;
    context.telemetry.on_acquire_began();
  }
  context.telemetry.on_acquire_ended(*attempt_, context.now - arrival_, error, contended, previous_token);
}

}  // namespace redlock::core
