#pragma once

#include <memory>

#include "core/call.hpp"

namespace redlock::core {

class Holding;

/// Runs one round of compare-delete for a lease that has ended. It never retries: keys that it misses expire.
/// It is part of the lease's `Holding`, and `Holding::release` gives it out.
class Release final : public VoidCall {
 public:
  explicit Release(Holding& lease) : lease_(lease) {}

  /// The holder ended the lease at this time, before its loss or after it.
  void prepare(Instant at, bool in_time) {
    at_ = at;
    in_time_ = in_time;
  }

  void begin() override;
  void advance() override;

  /// A closing client waits for its releases.
  void close() override {}

 private:
  std::shared_ptr<const Bid> bid() const;
  void count_votes();
  void on_finished(Context& context) override;

  bool in_time_ = false;
  bool was_held_ = false;
  Holding& lease_;
  Instant at_;
  Instant deadline_;
};

/// Sends a release whose answers nobody waits for, as soon as there is room. It goes to those of `to` that are still
/// connected then, and ahead of every later acquire.
void clean_up(Context& context, Command release, NodeSet to);

}  // namespace redlock::core
