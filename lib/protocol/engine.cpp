#include "protocol/engine.hpp"

#include <algorithm>
#include <utility>

#include "protocol/acquisition.hpp"
#include "protocol/context.hpp"
#include "protocol/drain.hpp"
#include "protocol/holding.hpp"
#include "protocol/readiness.hpp"
#include "protocol/release.hpp"
#include "protocol/renewal.hpp"

namespace redlock::protocol {

Engine::Engine(Config config, Entropy entropy, Instant now)
    : context_(std::make_unique<Context>(std::move(config), std::move(entropy), now)) {
  for (Node node = 0; node < context_->config.nodes.size(); ++node) {
    announced_.push_back(status(node));
  }
}

Engine::~Engine() = default;

void Engine::acquire(Id call, Request request, Instant now) {
  set_time(now);
  context_->scheduler.start<Acquisition>(*context_, call, std::move(request));
  run();
}

void Engine::extend(Id call, Id lease, Millis ttl, Instant now) {
  set_time(now);
  context_->scheduler.start<Renewal>(*context_, call, lease, ttl, Renewal::For::caller);
  run();
}

void Engine::release(Id call, Id lease, Instant now) {
  set_time(now);
  context_->scheduler.start<Release>(*context_, call, lease);
  run();
}

void Engine::wait_ready(Id call, Millis timeout, Instant now) {
  set_time(now);
  context_->scheduler.start<Readiness>(*context_, call, timeout);
  run();
}

void Engine::close(Id call, Instant now) {
  set_time(now);
  context_->scheduler.close_all();
  closing_ = call;
  context_->scheduler.start<Drain>(*context_, call);
  run();
}

void Engine::cancel(Id call, Instant now) {
  set_time(now);
  if (auto* const acquisition = context_->scheduler.find<Acquisition>(call)) {
    acquisition->cancel();
  }
  run();
}

void Engine::expire(Id lease, Instant now) {
  set_time(now);
  if (auto* const holding = context_->scheduler.find<Holding>(lease); holding && holding->still_held()) {
    holding->lose(LossReason::expired);
  }
}

void Engine::on_connecting(Node node, Instant now) {
  set_time(now);
  context_->roster.on_connecting(node);
}

void Engine::on_checkup(Node node, const Checkup& checkup, Instant now) {
  set_time(now);
  const bool had_quorum = context_->is_quorum(context_->roster.fit());
  context_->roster.on_checkup(node, checkup, context_->now);
  context_->clock.on_checkup(node, checkup, context_->now);
  if (!had_quorum) {
    context_->gathering_until = context_->now + scheduling_slack;
  }
  review_nodes();
  run();
}

void Engine::on_reply(Node node, Reply reply, Instant now) {
  set_time(now);
  const bool was_behind = context_->is_behind(node);
  record(node, std::move(reply));
  if (was_behind && !context_->is_behind(node)) {
    review_nodes();
  }
  run();
}

void Engine::on_disconnected(Node node, const Fault& fault, Instant now) {
  set_time(now);
  context_->roster.on_disconnected(node, fault);
  context_->listening.remove(node);
  context_->outbox.withhold(node);
  while (context_->outbox.waiting_since(node) != never) {
    record(node, {.verdict = Verdict::failed, .text = fault.cause});
  }
  review_nodes();
  run();
}

void Engine::on_listening(Node node, bool listening) {
  if (listening) {
    context_->listening.add(node);
  } else {
    context_->listening.remove(node);
  }
}

void Engine::on_notice(Node node, std::string_view ticket, Instant now) {
  set_time(now);
  const std::optional<Id> call = Mint::call_of(ticket);
  if (auto* const acquisition = call ? context_->scheduler.find<Acquisition>(*call) : nullptr) {
    acquisition->on_notice(node);
  }
  run();
}

void Engine::on_time(Instant now) {
  set_time(now);
  if (context_->now >= next_guard_end_) {
    review_nodes();
  }
  context_->scheduler.nudge_timers(context_->now);
  run();
}

std::vector<std::shared_ptr<const Batch>> Engine::take_batches() { return context_->outbox.take(); }

std::vector<Action> Engine::take_actions() { return std::exchange(context_->actions, {}); }

Instant Engine::next_deadline() const { return std::min(context_->scheduler.next_timer(), next_guard_end_); }

const Config& Engine::config() const { return context_->config; }

std::string Engine::wake_channel() const { return context_->mint.wake_channel(); }

NodeStatus Engine::status(Node node) const { return context_->status(node); }

void Engine::set_time(Instant now) { context_->now = std::max(context_->now, now); }

void Engine::record(Node node, Reply reply) {
  if (context_->outbox.waiting_since(node) == never) {
    return;
  }
  const std::shared_ptr<Round>& round = context_->outbox.oldest(node);
  // A release is always safe to repeat. Anything else could set a key after its clean-up has passed.
  if (reply.verdict == Verdict::unloaded && !round->resent.has(node) &&
      (round->command.op == Op::release || (round->owner && round->owner->may_resend()))) {
    round->resent.add(node);
    context_->resends += round->command.op == Op::release ? 1U : 0U;
    context_->send(round, NodeSet::of(node));
  } else if (round->owner) {
    round->record(node, std::move(reply));
    // Nothing is decided by a minority that has only said yes.
    if (!round->is_unanimous() || context_->is_quorum(round->said(Verdict::yes))) {
      context_->scheduler.nudge(*round->owner);
    }
  }
  context_->outbox.drop_oldest(node);
}

void Engine::review_nodes() {
  for (Node node = 0; node < announced_.size(); ++node) {
    NodeStatus current = status(node);
    if (current.state != announced_[node].state || current.reason != announced_[node].reason) {
      announced_[node] = std::move(current);
      context_->actions.emplace_back(NodeChanged{node});
    }
  }
  next_guard_end_ = never;
  for (const Node node : context_->roster.guarded(context_->now)) {
    next_guard_end_ = std::min(next_guard_end_, context_->roster.guard_end(node));
  }
  context_->scheduler.nudge_watchers();
}

void Engine::run() {
  context_->scheduler.run();
  if (auto* const drain = closing_ ? context_->scheduler.find<Drain>(*closing_) : nullptr) {
    context_->scheduler.nudge(*drain);
    context_->scheduler.run();
  }
}

}  // namespace redlock::protocol
