#include "engine/engine.hpp"

#include <algorithm>
#include <utility>

#include "calls/call.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"

namespace redlock::core {

Engine::Engine(Config config, Entropy entropy, Instant now, Duration wall_time)
    : context_(std::make_unique<Context>(std::move(config), std::move(entropy), now, wall_time)) {}

Engine::~Engine() = default;

void Engine::on_wall_time(Duration wall_time, Instant now) {
  set_time(now);
  context_->wall.on_reading(wall_time, context_->now);
}

void Engine::submit(std::shared_ptr<Call> call, Instant now) {
  REDLOCK_ASSERT(context_->closing == nullptr && !context_->turn.is_last);
  set_time(now);
  // What happened before the call comes first. A close, for one, must know of every grant.
  catch_up();
  if (Call& submitted = *call; submitted.error) {
    context_->scheduler.add(std::move(call));
    submitted.finish();
  } else {
    context_->scheduler.start(std::move(call));
  }
  context_->scheduler.run();
}

void Engine::on_opened(Node node, Purpose purpose, Instant now) {
  set_time(now);
  if (Link& link = context_->links[node]; purpose == Purpose::commands) {
    link.on_opened();
  } else {
    link.subscription.on_opened();
  }
}

void Engine::on_closed(Node node, Purpose purpose, const Fault& fault, Instant now) {
  set_time(now);
  if (Link& link = context_->links[node]; purpose == Purpose::commands) {
    link.on_closed(fault);
  } else {
    link.subscription.on_closed(fault);
  }
}

const Batch* Engine::awaited(Node node) const { return context_->outbox.awaited(node); }

void Engine::on_replies(Node node, std::span<Reply> replies, Instant now) {
  set_time(now);
  const bool was_behind = context_->behind().has(node);
  REDLOCK_ASSERT(!replies.empty() && awaited(node) != nullptr);
  context_->links[node].on_replies(replies);
  if (was_behind && !context_->behind().has(node)) {
    context_->review_nodes();
  }
}

void Engine::on_subscribed(Node node, Instant now) {
  set_time(now);
  context_->links[node].subscription.on_subscribed();
}

void Engine::on_notice(Node node, std::string_view ticket, Instant now) {
  set_time(now);
  context_->links[node].subscription.on_heard();
  if (ticket == pace_notice) {
    context_->sweeper.on_pace_notice(node);
    return;
  }
  const std::optional<std::uint64_t> number = Tokens::waiter_of(ticket);
  if (Sender* const waiter = number ? context_->waiters.find(*number) : nullptr) {
    waiter->on_notice(node);
  }
}

Turn& Engine::end_turn(Instant now) {
  Context& context = *context_;
  set_time(now);
  do {
    for (Link& link : context.links) {
      // A connection that is given up here may be due to be opened again at once.
      while (link.next_upkeep() <= context.now) {
        link.keep_up();
      }
    }
    catch_up();
    context.watchdog.let_in();
    context.window.let_in();
    if (context.closing) {
      context.scheduler.wake(*context.closing);
      context.scheduler.run();
    }
  } while (std::min(next_upkeep(), next_duty()) <= context.now);
  context.outbox.take(context.turn.batches, {.expiry = context.config.expiry,
                                             .now = context.wall.millis(context.now),
                                             .reads_stamp = context.config.restart_guard,
                                             .client = context.tokens.client()});
  REDLOCK_ASSERT(next_deadline() > context.now);
  return context.turn;
}

Instant Engine::next_deadline() const { return std::min(next_deadline_of_calls(), next_upkeep()); }

Instant Engine::next_deadline_of_calls() const { return std::min(context_->scheduler.next_timer(), next_duty()); }

const Config& Engine::config() const { return context_->config; }

std::string Engine::wake_channel() const { return context_->tokens.wake_channel(); }

Stats Engine::stats() const { return context_->stats(); }

std::size_t Engine::running() const { return context_->scheduler.size(); }

std::optional<Idle> Engine::idle() const {
  const auto* const lease = running() == 1 ? dynamic_cast<const Holding*>(&context_->scheduler.oldest()) : nullptr;
  if (running() > 0 && lease == nullptr) {
    return std::nullopt;
  }
  return Idle{.until = next_deadline(), .lease = lease ? &lease->state : nullptr};
}

bool Engine::holds_back_releases() const { return context_->window.holds_back(Lane::leases); }

void Engine::set_time(Instant now) { context_->now = std::max(context_->now, now); }

Instant Engine::next_upkeep() const {
  Instant next = context_->sweeper.next_due();
  for (const Link& link : context_->links) {
    next = std::min(next, link.next_upkeep());
  }
  return next;
}

Instant Engine::next_duty() const {
  return std::min({context_->guard.next_review(), context_->watch.next_due(), context_->outage.next_due()});
}

// A record that has been watched out is dropped ahead of the claim that waits for that.
void Engine::catch_up() {
  if (context_->now >= context_->guard.next_review()) {
    context_->review_nodes();
  }
  context_->watch.act();
  context_->sweeper.act();
  context_->scheduler.run();
  // A call whose answers have come is not failed for an outage. One that is failed may wake the next in its line.
  context_->outage.act();
  context_->scheduler.run();
}

}  // namespace redlock::core
