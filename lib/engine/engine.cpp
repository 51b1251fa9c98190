#include "engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/closing.hpp"
#include "leases/holding.hpp"
#include "locks/lock_parts.hpp"

namespace redlock::core {

/// Each part is built from those above it. The group is the only one that calls upwards, through this listener.
struct Engine::Parts final : GroupListener {
  Parts(Config settings, Entropy source, Instant now, Duration wall_time)
      : config(std::move(settings)), entropy(std::move(source)), clock(now, wall_time) {}

  const Config config;
  Entropy entropy;
  Clock clock;
  const std::uint64_t client = entropy();
  Journal journal{clock, config.wants_events, config.wants_log};

  NodeGroup nodes{config, clock, entropy, journal, *this, client};

  RecordExpiry expiry{nodes};
  Sweeper sweeper{nodes, expiry};

  Dispatcher dispatcher{clock, nodes, client};

  Lines lines;
  Outage outage{nodes};

  Telemetry telemetry{clock, journal};
  LeaseKeeper leases{dispatcher, entropy, telemetry, sweeper, lines};

  StayRules stays{nodes, sweeper, journal};
  const LockParts lock_parts{leases, stays, outage, expiry, journal};

  const std::shared_ptr<Call> closing = std::make_shared<Closing>(dispatcher, expiry, sweeper);
  bool is_closing = false;  ///< Whether that call has been submitted.
  Turn turn;

  void on_nodes_changed() override { dispatcher.scheduler.on_nodes_changed(); }
  void on_health_check(Node node) override { sweeper.sweep(NodeSet::of(node)); }
  void on_swept(Node node, const Swept& swept) override { sweeper.on_swept(node, swept); }
  void on_records_met(Node node, const Bid& bid, ClaimVote& vote) override { expiry.add_obstacles(node, bid, vote); }
};

Engine::Engine(Config config, Entropy entropy, Instant now, Duration wall_time)
    : parts_(std::make_unique<Parts>(std::move(config), std::move(entropy), now, wall_time)) {}

Engine::~Engine() = default;

const Config& Engine::config() const { return parts_->config; }
Dispatcher& Engine::dispatcher() { return parts_->dispatcher; }
const LockParts& Engine::lock_parts() { return parts_->lock_parts; }
Entropy& Engine::entropy() { return parts_->entropy; }
Journal& Engine::journal() { return parts_->journal; }
std::shared_ptr<Call> Engine::closing_call() { return parts_->closing; }

void Engine::on_wall_time(Duration wall_time, Instant now) {
  parts_->clock.advance_to(now);
  parts_->clock.set_wall_time(wall_time);
}

void Engine::submit(std::shared_ptr<Call> call, Instant now) {
  REDLOCK_ASSERT(!parts_->is_closing);
  parts_->clock.advance_to(now);
  // What happened before the call comes first. A close, for one, must know of every grant.
  do_what_is_due();
  parts_->is_closing = call == parts_->closing;
  parts_->dispatcher.submit(std::move(call));
}

void Engine::on_opened(Node node, Purpose purpose, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_opened(node, purpose);
}

void Engine::on_closed(Node node, Purpose purpose, const Fault& fault, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_closed(node, purpose, fault);
}

void Engine::on_test_answered(Node node, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_test_answered(node);
}

void Engine::on_bytes(Node node, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_bytes(node);
}

const Batch* Engine::awaited(Node node) const { return parts_->nodes.outbox().awaited(node); }

void Engine::on_replies(Node node, BatchReply& answer, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_replies(node, answer);
}

std::string Engine::wake_channel() const {
  return fmt::format("{}{:016x}", config().side_key(keys::wake_channel), parts_->client);
}

void Engine::on_subscribed(Node node, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_subscribed(node);
}

void Engine::on_notice(Node node, std::string_view message, Instant now) {
  parts_->clock.advance_to(now);
  parts_->nodes.on_notice(node);
  if (message == keys::pace_notice) {
    parts_->sweeper.on_pace_notice(node);
  } else {
    parts_->dispatcher.notices.on_notice(node, message);
  }
}

Turn& Engine::end_turn(Instant now) {
  Parts& parts = *parts_;
  parts.clock.advance_to(now);
  // One step can make another due at once, so they repeat until nothing is.
  do {
    parts.nodes.keep_up();
    do_what_is_due();
    parts.leases.renewer.let_in();
    parts.dispatcher.window.let_in();
    if (parts.closing->is_running()) {
      parts.dispatcher.scheduler.wake(*parts.closing);
      parts.dispatcher.scheduler.run();
    }
  } while (std::min(next_upkeep(), next_duty()) <= parts.clock.now());
  REDLOCK_ASSERT(next_deadline() > parts.clock.now());

  // The turn's vectors are empty, so swapping lets both sides keep their memory.
  Turn& turn = parts.turn;
  parts.nodes.take(turn.orders, turn.batches);
  turn.ended.swap(parts.dispatcher.ended);
  turn.signals.swap(parts.leases.signals);
  turn.events.swap(parts.journal.events);
  turn.log.swap(parts.journal.lines);
  turn.is_last = parts.is_closing && !parts.closing->is_running();
  return turn;
}

// The order matters twice. A waiter claims at the very time when the watch of a record ends, so the record's drop must
// be sent before the machines run. And a call whose votes have come must be granted before `Outage` could fail it.
void Engine::do_what_is_due() {
  Parts& parts = *parts_;
  if (parts.clock.now() >= parts.nodes.guard().next_review()) {
    parts.nodes.review();
  }
  parts.expiry.act();
  parts.sweeper.act();
  parts.dispatcher.scheduler.run();
  parts.outage.act();
  // A call that `Outage` has failed may have woken the next in its line.
  parts.dispatcher.scheduler.run();
}

Instant Engine::next_upkeep() const { return std::min(parts_->sweeper.next_due(), parts_->nodes.next_upkeep()); }

Instant Engine::next_duty() const {
  return std::min({parts_->nodes.guard().next_review(), parts_->expiry.next_due(), parts_->outage.next_due()});
}

Instant Engine::next_deadline_of_calls() const {
  return std::min(parts_->dispatcher.scheduler.next_timer(), next_duty());
}

Instant Engine::next_deadline() const { return std::min(next_deadline_of_calls(), next_upkeep()); }

Stats Engine::stats() const {
  Stats stats = parts_->telemetry.stats_;
  stats.acquired = parts_->leases.granted;
  stats.held = parts_->leases.held;
  stats.disagreements = parts_->nodes.notes().disagreements();
  for (const Node node : parts_->nodes.all()) {
    stats.nodes.push_back(parts_->nodes.status(node));
  }
  return stats;
}

bool Engine::holds_back_releases() const { return parts_->dispatcher.window.holds_back(Lane::leases); }

std::vector<std::shared_ptr<const Bid>> Engine::lose_leases(std::string_view name) {
  std::vector<std::shared_ptr<const Bid>> bids;
  for (const std::shared_ptr<Machine>& machine : parts_->dispatcher.scheduler.all()) {
    const auto lease = std::dynamic_pointer_cast<Holding>(machine);
    if (lease && std::ranges::count(lease->bid.names, name) > 0) {
      lease->lose(LossReason::expired);
      bids.push_back(Holding::bid_of(lease));
    }
  }
  return bids;
}

void Engine::reconnect(Node node) { parts_->nodes.reconnect(NodeSet::of(node)); }

}  // namespace redlock::core
