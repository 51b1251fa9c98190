#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "admin/next_change.hpp"
#include "partitions/own_lease.hpp"
#include "partitions/standing.hpp"

namespace redlock::core {

/// Makes a worker known to the others, and follows who they are. The workers are the readers of one lock, and each
/// watches that lock.
class Membership {
 public:
  Membership(const LockParts& parts, Machine& parent) : parts_(parts), parent_(parent) {}

  /// Joins, also after its lease has been lost, and takes in changes. `request` is that of the lease. Returns the error
  /// of a call that has failed. It wakes its parent when it can go on.
  std::optional<Error> advance(const Request& request);

  /// From the last list of workers that had this one. Nothing if there has been none since it last joined.
  const std::optional<Standing>& standing() const { return standing_; }

  /// Set once an older worker has been seen to have another count, which is the payload of its lease.
  const std::optional<Error>& refusal() const { return refusal_; }

  void leave();

 private:
  void take_in(std::vector<Holder> workers, const Bid& own);
  void stop_watching();

  const LockParts& parts_;
  Machine& parent_;
  OwnLease lease_;
  std::shared_ptr<admin::WatchState> watcher_;
  std::shared_ptr<admin::NextChange> change_;
  std::optional<Standing> standing_;
  std::optional<Error> refusal_;
};

}  // namespace redlock::core
