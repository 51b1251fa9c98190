#include "client/driver.hpp"

#include <algorithm>
#include <utility>

#include "client/calls.hpp"
#include "client/entropy.hpp"
#include "protocol/explain.hpp"

namespace redlock::client {

Driver::Driver(const protocol::Config& config, Transport& transport, std::shared_ptr<Hooks> hooks)
    : transport_(transport),
      now_(transport.now()),
      engine_(config, system_entropy(), now_),
      telemetry_(std::move(hooks)) {
  transport_.start(engine_);
}

void Driver::run(Inbox& inbox, Worker& callbacks, Worker& signals) {
  std::vector<std::unique_ptr<Call>> arrivals;
  protocol::Instant next_poll = protocol::never;
  while (!stopped_) {
    transport_.wait(std::min(engine_.next_deadline(), next_poll));
    inbox.take(arrivals);
    now_ = transport_.now();
    // Grants come first, so that a close among the arrivals knows of every lease.
    engine_.on_time(now_);
    carry_out_all();
    for (std::unique_ptr<Call>& call : arrivals) {
      accept(std::move(call));
    }
    arrivals.clear();
    carry_out_all();
    next_poll = poll_all();
    // A new holder does not wait for the claim of the next in line to be sent. A failed call waits for its clean-up.
    unblock(false);
    transport_.send(engine_.take_batches());
    unblock(true);
    post_user_code(callbacks, signals);
  }
  transport_.stop();
}

protocol::Instant Driver::poll_all() {
  protocol::Instant next = protocol::never;
  for (const protocol::Id call : polled_) {
    next = std::min(next, calls_.at(call)->poll(*this));
  }
  std::erase_if(polled_, [this](protocol::Id call) { return !calls_.contains(call); });
  return next;
}

void Driver::unblock(bool failed_too) {
  for (std::unique_ptr<Call>& call : unblocked_) {
    if (failed_too || !call->error) {
      if (auto caller = std::exchange(call->blocked_caller, {})) {
        caller->set_value(std::move(call));
      }
    }
  }
  std::erase(unblocked_, nullptr);
}

void Driver::post_user_code(Worker& callbacks, Worker& signals) {
  signals.post_all(losses_);
  telemetry_.flush(completions_);
  callbacks.post_all(completions_);
}

Stats Driver::stats() const {
  Stats stats = telemetry_.stats();
  for (protocol::Node node = 0; node < engine_.config().nodes.size(); ++node) {
    stats.nodes.push_back(engine_.status(node));
  }
  return stats;
}

void Driver::accept(std::unique_ptr<Call> call) {
  const protocol::Id id = call->id = ++last_id_;
  if (call->adds_load() && ++load_ > max_pending_calls && !call->error) {
    call->error = Error(Errc::overloaded, "100,000 calls are pending. Let some finish before making more.");
  }
  Call& accepted = *(calls_[id] = std::move(call));
  if (accepted.error) {
    finish(id);
  } else {
    accepted.start(*this);
  }
}

void Driver::finish(protocol::Id call, std::optional<Error> error) {
  const auto entry = calls_.find(call);
  std::unique_ptr<Call> ended = std::move(entry->second);
  calls_.erase(entry);
  if (error) {
    ended->error = std::move(error);
  }
  load_ -= ended->adds_load() ? 1U : 0U;
  ended->end(*this);
  if (ended->blocked_caller) {
    unblocked_.push_back(std::move(ended));
  } else if (ended->has_callback()) {
    completions_.emplace_back([ended = std::move(ended)] { ended->deliver(); });
  }
}

bool Driver::is_held(protocol::Id lease) const {
  const auto found = leases_.find(lease);
  return found != leases_.end() && found->second->remaining(now_) > protocol::Duration::zero();
}

void Driver::close(protocol::Id call) {
  // Nobody works under a lease that has not been handed over, so its keys need not wait out their TTL.
  for (const auto& [id, lease] : leases_) {
    if (lease->claim()) {
      accept(std::make_unique<ReleaseCall>(lease, now_));
    }
  }
  for (const protocol::Id polled : std::exchange(polled_, {})) {
    finish(polled, protocol::client_closed());
  }
  engine_.close(call, now_);
}

void Driver::carry_out_all() {
  for (auto actions = engine_.take_actions(); !actions.empty(); actions = engine_.take_actions()) {
    for (protocol::Action& action : actions) {
      std::visit([this](auto& each) { carry_out(each); }, action);
    }
  }
}

void Driver::carry_out(protocol::Granted& action) {
  auto& call = static_cast<AcquireCall&>(*calls_.at(action.call));
  call.contended = action.contended;
  leases_[action.call] = call.grant(action, now_);
  finish(action.call);
}

void Driver::carry_out(protocol::Refused& action) {
  static_cast<AcquireCall&>(*calls_.at(action.call)).contended = action.contended;
  finish(action.call, std::move(action.error));
}

void Driver::carry_out(protocol::Renewed& action) {
  if (leases_.at(action.lease)->renew(action.valid_until)) {
    telemetry_.on_renewed();
  } else if (leases_.at(action.lease)->lose()) {
    engine_.expire(action.lease, now_);
  }
}

void Driver::carry_out(protocol::RenewalFailed& action) {
  telemetry_.on_renewal_failed(*leases_.at(action.lease), now_, action.error);
}

void Driver::carry_out(protocol::Lost& action) {
  const std::shared_ptr<LeaseState>& lease = leases_.at(action.lease);
  if (lease->lose()) {
    losses_.emplace_back([signal = lease->lost_signal]() mutable { signal.request_stop(); });
    telemetry_.on_lost(*lease, now_, action.reason);
  }
}

void Driver::carry_out(protocol::Finished& action) {
  finish(action.call, action.result ? std::nullopt : std::optional(std::move(action.result.error())));
}

void Driver::carry_out(protocol::NodeChanged& action) { telemetry_.on_node_changed(engine_.status(action.node)); }

void Driver::carry_out(protocol::Reconnect& action) { transport_.reconnect(action.node); }

}  // namespace redlock::client
