#include "group/subscription.hpp"

#include "engine/context.hpp"

namespace redlock::core {

void Subscription::keep_up() {
  const Config& config = context_.config;
  if (state_ != State::closed && silence_.tick(config.check_interval()) >= config.silence_limit()) {
    if (state_ == State::quiet) {
      ask();
    } else {
      close();
    }
  }
  if (state_ == State::closed && context_.now >= retry_at_) {
    state_ = State::opening;
    silence_ = {};
    order(Order::Action::open);
  }
}

void Subscription::close() {
  on_closed({});
  retry_at_ = Instant::min();
}

void Subscription::on_opened() {
  if (state_ == State::opening) {
    ask();
  }
}

void Subscription::on_subscribed() {
  if (state_ == State::asking) {
    state_ = State::quiet;
    silence_.on_heard();
    context_.listening.add(node_);
  }
}

void Subscription::on_closed(const Fault& fault) {
  if (std::exchange(state_, State::closed) == State::closed) {
    return;
  }
  order(Order::Action::close);
  context_.listening.remove(node_);
  if (fault.misconfigured) {
    // Each refusal adds to the node's ACL log, so the next try comes late.
    retry_at_ = context_.now + std::chrono::minutes(1);
  }
}

void Subscription::order(Order::Action action) { context_.turn.orders.push_back({action, node_, Purpose::notices}); }

// The health check of a quiet connection is to subscribe again. PING would do, but the least ACL does not allow it.
void Subscription::ask() {
  state_ = State::asking;
  silence_ = {};
  order(Order::Action::subscribe);
}

}  // namespace redlock::core
