#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "partitions/own_lease.hpp"

namespace redlock::core {

/// The partitions that one worker has or waits for. Each is one fenced permit of a semaphore, so the semaphore's queue
/// passes a partition on as soon as it is released.
class Share {
 public:
  /// `partition` is the request for one of them.
  Share(const LockParts& parts, Machine& parent, const Request& partition)
      : parts_(parts), parent_(parent), partition_(partition) {}

  /// Takes in grants, losses and releases. Returns the error of a claim that has failed.
  std::optional<Error> update();

  /// Claims or gives up partitions so that it will have `size`. Those that are draining do not count.
  void resize(std::size_t size);

  void stop_claiming();

  /// Gives up all that it has, and ends the leases of the caller's partitions as a loss does.
  void lose_all();

  /// The next partition that the caller has not been given yet, or null. `end` fires when it should be handed on.
  std::shared_ptr<Holding> hand_out(std::stop_source end);
  bool has_gains() const { return !gains_.empty(); }

  /// The partitions that the caller has been given, and had not released at the last `update`.
  std::vector<std::shared_ptr<Holding>> handed_out() const;

 private:
  struct Owned {
    std::shared_ptr<Holding> lease;
    std::stop_source end;
  };

  void give_up_one();

  const LockParts& parts_;
  Machine& parent_;
  const Request& partition_;

  // A partition passes through these in order.
  std::vector<OwnLease> claims_;
  std::deque<std::shared_ptr<Holding>> gains_;
  std::vector<Owned> owned_;
  std::vector<std::shared_ptr<Holding>> draining_;

  Instant next_claim_ = Instant::min();
};

}  // namespace redlock::core
