#pragma once

#include "group/outbox.hpp"
#include "group/vetting.hpp"

namespace redlock::core {

/// Decides when one node gets a health check, and when it gets the scripts. At most one of each is under way.
class HealthChecker {
 public:
  HealthChecker(Node node, const Clock& clock, Vetting& vetting, Outbox& outbox)
      : node_(node), clock_(clock), vetting_(vetting), outbox_(outbox) {}

  /// The first check on a new connection is its handshake.
  void on_opened();
  void on_closed();

  /// The regular check, at each `Config::check_interval`.
  void check();

  /// Adds a check to the regular ones, as soon as none is under way.
  void check_soon();

  void load_scripts();
  void on_scripts_answered() { is_loading_ = false; }

  void on_check_failed() { is_checking_ = false; }

  /// Returns false if the answer must be ignored, because the handshake starts again.
  bool on_health(const Health& health);

  /// Sends the check that was wanted while the last one was under way, or that its answer calls for.
  void follow_up(const Health& health);

 private:
  /// The phases follow each other in this order. `second_handshake` is only for a node that lacked the scripts.
  enum class Phase { closed, handshake, second_handshake, ready };

  /// Between two regular ones. Replies can ask for checks, so without a limit a node could keep the client busy.
  static constexpr int max_extra_checks = 4;

  void send_check();

  Node node_;
  const Clock& clock_;
  Vetting& vetting_;
  Outbox& outbox_;
  Phase phase_ = Phase::closed;
  bool is_loading_ = false;
  bool is_checking_ = false;
  bool wants_check_ = false;
  int extra_checks_ = 0;
};

}  // namespace redlock::core
