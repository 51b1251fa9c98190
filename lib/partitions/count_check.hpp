#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "admin/holder_search.hpp"
#include "partitions/own_lease.hpp"

namespace redlock::core {

/// `worker` is a reader whose payload is its count of partitions. A payload that has expired says nothing.
bool has_other_count(const Holder& worker, std::string_view count);
Error counts_differ(std::string_view count, const Holder& other);

/// Keeps workers with different counts from running together. They would map one item to different partitions, and so
/// could both own it.
///
/// Each worker holds a reader's lease whose payload is its count. It takes that lease first and then reads the others,
/// so of two that start together, at least one sees the other. One that sees another count lets go at once, so that it
/// keeps nobody else out, and tries a few more times before it fails.
class CountCheck {
 public:
  CountCheck(const LockParts& parts, Machine& parent) : parts_(parts), parent_(parent) {}

  /// Goes on towards a passed check, and begins again if its lease has been lost. `request` is that of the lease.
  /// Returns the error of a call that has failed. It wakes its parent when it can go on, or else says when.
  std::optional<Error> advance(const Request& request);
  Instant next_try() const { return next_try_; }

  bool has_passed() { return has_read_ && lease_.held() != nullptr; }

  /// Set once another count has been met at every try.
  const std::optional<Error>& refusal() const { return refusal_; }

  /// Stops checking, and leaves the lease, if there is one, to the caller.
  std::shared_ptr<Holding> end();

 private:
  std::optional<Error> judge(const admin::Reading& reading, const Request& request);
  void pause();

  const LockParts& parts_;
  Machine& parent_;
  OwnLease lease_;
  std::shared_ptr<admin::HolderSearch> search_;
  bool has_read_ = false;
  int disagreements_ = 0;
  Instant next_try_ = Instant::min();
  std::optional<Error> refusal_;
};

}  // namespace redlock::core
