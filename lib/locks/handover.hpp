#pragma once

#include <memory>
#include <optional>

#include "leases/lease_state.hpp"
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
/// handle knows nothing, and needs a quorum that still has its token. A node gets that token back only from an adopter
/// that has failed, so no two succeed.
class Handover : public LockCall {
 public:
  enum class Goal { detach, downgrade, adopt, renew };

  /// To detach or downgrade. It ends the lease at once, on any thread.
  Handover(Goal goal, std::shared_ptr<Holding> lease, Instant now);

  /// To adopt or renew. The request gives the terms, the payload and the waits.
  Handover(Goal goal, const Handle& handle, Request request);

  /// Once a call to detach or renew has ended without an error: the detached lease, and when its validity ends.
  Handle handle() const;
  Instant valid_until() const { return valid_until_; }

  void begin() override;
  void advance() override;

 protected:
  void on_finished(Context& context) override;

 private:
  bool makes_lease() const { return goal_ == Goal::downgrade || goal_ == Goal::adopt; }
  bool is_in_time() const { return timing_ == LeaseState::Release::in_time; }
  Error lost() const;
  void swap(const Bid& from, bool may_restore, NodeSet to);
  void count_votes();
  void on_swapped();
  void undo_adoption(Context& context);
  void clear_up(Context& context);

  Goal goal_;
  std::shared_ptr<Holding> source_;   ///< The lease that has ended, or the one that the handle stands for.
  std::shared_ptr<Holding> interim_;  ///< Set in the second round of a detach.

  bool has_holder_ = false;
  Instant let_go_at_;
  LeaseState::Release timing_ = LeaseState::Release::repeated;
  Instant source_lasts_until_ = never;
  Instant valid_until_;
};

}  // namespace redlock::core
