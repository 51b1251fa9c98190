#pragma once

#include <span>

#include "group/round.hpp"
#include "group/silence.hpp"
#include "group/subscription.hpp"
#include "redlock/export.hpp"

namespace redlock::core {

/// The life of the connection to one node: its handshake, health checks, end and back-off. It also passes each of the
/// node's replies to the round that it answers.
class Link {
 public:
  Link(Context& context, Node node);

  Subscription subscription;

  /// When `keep_up` has something to do.
  Instant next_upkeep() const { return upkeep_at_; }

  /// Opens the connection if there is none, and otherwise checks that it is alive.
  void keep_up();

  /// Ends the back-off, if there is no connection.
  REDLOCK_INTERNAL_API void reconnect();

  /// Adds a health check to the regular ones, as soon as none is under way.
  void check_soon();

  void on_opened();

  /// Answers the node's oldest unanswered commands.
  void on_replies(std::span<Reply> replies);
  void on_closed(const Fault& fault);

 private:
  enum class State { closed, opening, shaking_hands, ready };

  /// Between two regular ones. Replies can ask for checks, so without a limit a node could keep the client busy.
  static constexpr int max_extra_checks = 4;
  static constexpr Duration shortest_doubt = Millis(1000);

  bool is_agreement(std::span<const Reply> replies) const;
  void on_reply(Reply&& reply);
  bool close_if_doubtful();
  void order(Order::Action action);
  void load_scripts();
  void check_health();
  void on_scripts_loaded(const Reply& reply);
  void on_health(const Reply& reply, Instant asked);
  void check_memory(std::span<const Reply> replies);
  void pass_on(Reply&& reply);

  Context& context_;
  Node node_;
  State state_ = State::closed;
  Instant upkeep_at_;
  Instant ready_since_;
  Silence silence_;
  Duration back_off_{};
  Duration doubt_limit_ = shortest_doubt;  ///< For how long a doubtful connection is kept.
  bool may_repeat_handshake_ = false;
  bool loading_scripts_ = false;
  bool checking_health_ = false;
  bool wants_check_ = false;
  int extra_checks_ = 0;
};

}  // namespace redlock::core
