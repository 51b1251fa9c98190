#pragma once

#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "base/entropy.hpp"
#include "group/silence.hpp"
#include "protocol/batch.hpp"
#include "protocol/config.hpp"

namespace redlock::core {

/// The life of the connection that carries commands to one node: when it is opened, and when it is given up.
class Link {
 public:
  /// The phases follow each other in this order, and `close` leads from any of them back to the first.
  enum class Phase { closed, opening, shaking_hands, ready };

  /// It appends what it wants done to `orders`.
  Link(Node node, const Config& config, const Clock& clock, std::vector<Order>& orders)
      : node_(node), config_(config), clock_(clock), orders_(orders), upkeep_at_(clock.now()) {}

  Phase phase() const { return phase_; }

  /// When the connection must be opened if it is closed, or else get its next `tick`.
  Instant next_upkeep() const { return upkeep_at_; }
  void end_back_off() { upkeep_at_ = clock_.now(); }

  void open();
  void on_opened();
  void on_handshake_done();
  void on_heard() { silence_.on_heard(); }

  /// Returns why the connection must be closed, if it has been silent for too long.
  std::optional<Fault> tick();

  /// For a connection that may lead to the wrong server: whether to close it now. Containers trade addresses when they
  /// restart, and only a new look-up mends that. The pause between such tries doubles until the doubt is cleared.
  bool gives_up_in_doubt();
  void clear_doubt() { doubt_limit_ = shortest_doubt; }

  /// Whether a new connection is likely to work if this one ends now: it has lasted, or the one before it had not
  /// failed.
  bool is_likely_to_return() const { return has_lasted() || (phase_ == Phase::ready && back_off_ == Duration::zero()); }

  /// Returns whether the connection had worked for a while. It is then opened again with no back-off.
  bool close(Entropy& entropy);

 private:
  static constexpr Duration shortest_doubt = Millis(1000);

  bool has_lasted() const;

  Node node_;
  const Config& config_;
  const Clock& clock_;
  std::vector<Order>& orders_;
  Phase phase_ = Phase::closed;
  Instant upkeep_at_;
  Instant ready_since_;
  Silence silence_;
  Duration back_off_{};
  Duration doubt_limit_ = shortest_doubt;
};

}  // namespace redlock::core
