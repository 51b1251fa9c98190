#include "group/health_checker.hpp"

#include <utility>

#include "base/rare_branch.hpp"

namespace redlock::core {

void HealthChecker::on_opened() {
  phase_ = Phase::handshake;
  extra_checks_ = 0;
  send_check();
}

void HealthChecker::on_closed() {
  phase_ = Phase::closed;
  is_loading_ = is_checking_ = false;
}

void HealthChecker::check() {
  extra_checks_ = 0;
  send_check();
}

void HealthChecker::check_soon() {
  wants_check_ = true;
  if (phase_ != Phase::ready || is_checking_ || REDLOCK_RARE(extra_checks_ == max_extra_checks)) {
    return;
  }
  ++extra_checks_;
  send_check();
}

void HealthChecker::load_scripts() {
  if (!std::exchange(is_loading_, true)) {
    outbox_.send(command::LoadScripts{}, NodeSet::of(node_), false, clock_.now());
  }
}

void HealthChecker::send_check() {
  if (!std::exchange(is_checking_, true)) {
    wants_check_ = false;
    outbox_.send(vetting_.next_check(node_), NodeSet::of(node_), false, clock_.now());
  }
}

// The scripts are so large that a new TCP connection needs several round trips to send them. So the handshake assumes
// that the node has them, and starts again, once, if it has not.
bool HealthChecker::on_health(const Health& health) {
  is_checking_ = false;
  if (health.script_failed_as(Failure::Kind::unloaded)) {
    load_scripts();
    if (phase_ == Phase::handshake) {
      phase_ = Phase::second_handshake;
      send_check();
      return false;
    }
  }
  phase_ = Phase::ready;
  return true;
}

void HealthChecker::follow_up(const Health& health) {
  if (wants_check_ || health.script_failed_as(Failure::Kind::unloaded)) {
    check_soon();
  }
}

}  // namespace redlock::core
