#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "locks/attempts.hpp"
#include "locks/claim_timer.hpp"
#include "locks/permit_choice.hpp"
#include "locks/quorum_wait.hpp"
#include "locks/standing_claims.hpp"
#include "waiting/reservation.hpp"

namespace redlock::core {

/// An acquire of any kind: attempts, one after another, until a quorum grants one or the time is up.
/// acquisition_retry.cpp has what follows an attempt that was not granted.
class Acquisition : public Call, private LineMember {
 public:
  Acquisition(const LockParts& parts, Request request);

  std::shared_ptr<Holding> take_lease() { return attempts_.take_lease(); }

  void begin() override;
  void advance() override;
  void on_reply(Round& round, Node node, Reply&& reply) override;
  void on_notice(Node node) override;
  void on_grant_notice(Node node, const GrantNotice& notice) override;
  bool may_resend() override { return !is_plain_round(); }
  bool has_stayed() const override { return wait_.stay().has_begun(); }

 protected:
  void on_finished() override;

 private:
  /// The call can end in any of them. While its claims stand, the first two can also end in a grant by notices.
  ///
  ///     waiting --> voting --> asking_who_holds
  ///        ^--------/ | ^
  ///                   v |
  ///                 retrying
  enum class Phase {
    waiting,           ///< For the time of its next attempt, and then for a quorum and for room.
    voting,            ///< The round of an attempt is under way.
    retrying,          ///< The refusal did not mean that the lock is taken. It waits only for a quorum and for room.
    asking_who_holds,  ///< A plain SET has failed as busy, and a poll asks why, to give a better message.
  };

  const Bid& wanted() const override { return attempts_.bid(); }
  Instant arrival() const override { return wait_.arrival(); }
  void on_turn() override;
  void on_room(std::vector<int> permits) override;
  bool follow_release() override;
  void join_line_if_waiting();
  bool is_first_in_line() const { return line_ == nullptr || &line_->callers.front() == this; }
  Instant next_attempt_at() const;

  bool take_standing_grant();
  Instant give_back_at() const;

  void try_to_attempt();
  void attempt(NodeTime fence);
  void make_bid();
  bool is_enough_to_poll() const;
  void poll(std::size_t name, NodeSet to);
  command::Waiting waiting() const;
  bool is_plain_round() const { return std::holds_alternative<command::Set>(round_->command); }
  bool is_poll() const { return !is_plain_round() && std::get<command::Claim>(round_->command).is_poll; }

  void act_on_votes();
  void grant(Instant start);
  void retry_or_fail();
  void note_obstacles();
  bool prepare_instant_retry(bool was_refused);
  bool ends_after_refusal();
  bool ends_without_quorum(bool too_late);
  void give_back();

  void fail_as_busy();
  void await_holder();
  void explain_and_finish();
  void give_up_for_lack_of_room() override;

  const LockParts& parts_;
  Phase phase_ = Phase::waiting;
  const bool is_fenced_;
  bool contended_ = false;     ///< A quorum has found the lock taken.
  bool needs_script_ = false;  ///< A plain SET has met a record, which only a claim can judge, or lacked a script.
  bool was_blocked_by_record_ = false;
  bool was_first_in_line_ = false;  ///< When it made its latest attempt.
  QuorumWait wait_;
  Attempts attempts_;
  ClaimTimer timer_;
  StandingClaims standing_;
  PermitChoice permits_;
  Reservation reservation_;

  Line* line_ = nullptr;  ///< Set if the caller waits.
  std::uint64_t waiter_number_ = 0;

  NodeTime floor_ = 0;  ///< The next fence must be above this.
  std::uint64_t resent_releases_before_ = 0;
};

}  // namespace redlock::core
