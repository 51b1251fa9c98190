#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "partitions/count_check.hpp"
#include "partitions/drain.hpp"
#include "partitions/membership.hpp"
#include "partitions/record_watch.hpp"
#include "partitions/share.hpp"

namespace redlock::core {

/// One `Partitions::run`: it has its count checked, joins the workers, and keeps its share at the size that follows
/// from their list. It runs until it is cancelled or fails. That an index has one owner rests only on that partition's
/// lease. That an item has one index rests on `CountCheck`.
class PartitionWorker final : public VoidCall {
 public:
  /// `request` is for one of the partitions, as a fenced permit. Its `wait` and `outage_wait` limit only the first
  /// joining.
  PartitionWorker(const LockParts& parts, Request request);

  void begin() override;
  void advance() override;

 private:
  friend class NextGain;

  std::optional<Error> join();
  std::optional<Error> refusal() const;
  Request readers_request(std::string_view ending) const;
  bool goes_on_after(Error failure);
  void on_finished() override;

  const LockParts& parts_;
  Request partition_;
  Millis first_wait_;
  std::optional<Millis> first_outage_wait_;

  CountCheck count_check_{parts_, *this};
  Membership membership_{parts_, *this};
  Share share_{parts_, *this, partition_};
  RecordWatch record_watch_{parts_, partition_};
  std::shared_ptr<Drain> drain_;  ///< Null if the worker never began.

  Instant join_by_ = never;
  Instant next_try_ = Instant::min();  ///< After a call has failed, no other starts before then.
  Instant next_report_ = Instant::min();
  Call* listener_ = nullptr;  ///< The pending `NextGain`.
};

/// Waits for the worker's next partition, and is cancelled when the worker ends. A run is one such call after another.
class NextGain : public Call {
 public:
  /// `end` fires when the partition should be handed on.
  NextGain(const LockParts& parts, std::shared_ptr<PartitionWorker> worker, std::stop_source end)
      : Call(parts.leases.dispatcher), worker_(std::move(worker)), end_(std::move(end)) {}

  /// Once the call has ended without an error, this is the lease. Whoever takes it must `claim` its state.
  std::shared_ptr<Holding> take_lease() { return std::move(lease_); }

  void advance() override;

 private:
  void on_finished() override;

  std::shared_ptr<PartitionWorker> worker_;
  std::stop_source end_;
  std::shared_ptr<Holding> lease_;
};

}  // namespace redlock::core
