#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "locks/attempts.hpp"
#include "locks/quorum_wait.hpp"

namespace redlock::core {

/// A lease that no process holds.
struct Handle {
  Bid bid{};
  std::optional<std::int64_t> fence{};
  Millis ttl{};
};

/// Moves a lock from one token to another with a swap, so that it is never free in between.
///
/// A holder knows that its lease is valid, so its swap also takes vacant keys, as a renewal does. Whoever has only a
/// handle cannot know that, and needs a quorum that still has the handle's token. An adoption replaces that token, and
/// only an adopter that has failed puts it back, so no two adoptions succeed.
class Handover : public Call {
 public:
  enum class Goal { detach, downgrade, adopt, renew };

  /// To detach or downgrade. It ends the lease at once, on any thread.
  Handover(const LockParts& parts, Goal goal, const std::shared_ptr<Holding>& lease, Instant now);

  /// To adopt or renew. The request gives the terms, the payload and the waits.
  Handover(const LockParts& parts, Goal goal, const Handle& handle, Request request);

  /// Once a call to downgrade or adopt has ended without an error.
  std::shared_ptr<Holding> take_lease() { return attempts_.take_lease(); }

  /// Once a call to detach or renew has ended without an error: the detached lease, and when its validity ends.
  Handle handle() const;
  Instant valid_until() const { return valid_until_; }

  void begin() override;
  void advance() override;
  bool has_stayed() const override { return wait_.stay().has_begun(); }

 private:
  /// The phases follow each other in this order. Only a detach has the last. If the connections end under the first
  /// swap, it goes back to waiting.
  enum class Phase {
    waiting,  ///< For a quorum, and for room.
    swapping,
    swapping_to_handle,
  };

  Handover(const LockParts& parts, Goal goal, std::shared_ptr<Holding> source, Request request);

  bool has_holder() const { return goal_ == Goal::detach || goal_ == Goal::downgrade; }
  bool makes_lease() const { return goal_ == Goal::downgrade || goal_ == Goal::adopt; }
  bool needs_second_swap() const { return goal_ == Goal::detach && phase_ == Phase::swapping; }
  bool is_in_time() const { return timing_ == LeaseState::Release::in_time; }
  Error lost() const;

  void try_to_swap();
  void swap(const Bid& from, bool may_restore, NodeSet to);
  void wait_to_repeat();
  void act_on_votes();
  void on_swapped();
  void undo_adoption();
  void release_old_tokens();
  void on_finished() override;

  LeaseKeeper& keeper_;
  Goal goal_;
  Phase phase_ = Phase::waiting;
  QuorumWait wait_;
  Attempts attempts_;
  std::shared_ptr<Holding> source_;  ///< The lease that has ended, or the one that the handle stands for.
  std::vector<std::shared_ptr<Holding>> earlier_tokens_;  ///< What the swaps before the latest one may have made.
  Instant source_lasts_until_ = never;
  Instant valid_until_;

  // When the holder let go, if there is one, and whether that was in time.
  Instant let_go_at_;
  LeaseState::Release timing_ = LeaseState::Release::repeated;
};

}  // namespace redlock::core
