#include "group/subscription.hpp"

#include <algorithm>

namespace redlock::core {

void Subscription::keep_up() {
  if (phase_ != Phase::closed && silence_.tick(config_.check_interval()) >= config_.silence_limit()) {
    if (phase_ == Phase::subscribed) {
      ask();
    } else {
      close();
    }
  }
  if (phase_ == Phase::closed && clock_.now() >= retry_at_) {
    phase_ = Phase::opening;
    silence_ = {};
    order(Order::Action::open);
  }
}

void Subscription::close() {
  on_closed({});
  retry_at_ = Instant::min();
}

void Subscription::on_opened() {
  if (phase_ == Phase::opening) {
    ask();
  }
}

void Subscription::on_subscribed() {
  if (phase_ == Phase::asking) {
    phase_ = Phase::subscribed;
    silence_.on_heard();
    since_ = std::min(since_, clock_.now());
    listening_.add(node_);
  }
}

void Subscription::on_closed(const Fault& fault) {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) {
    return;
  }
  order(Order::Action::close);
  since_ = never;
  listening_.remove(node_);
  if (fault.misconfigured) {
    // Each refusal adds to the node's ACL log, so the next try comes late.
    retry_at_ = clock_.now() + std::chrono::minutes(1);
  }
}

// To learn whether a silent connection is alive, it subscribes again. PING would do, but the least ACL does not allow
// it.
void Subscription::ask() {
  phase_ = Phase::asking;
  silence_ = {};
  order(Order::Action::subscribe);
}

}  // namespace redlock::core
