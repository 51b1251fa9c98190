#pragma once

#include <memory>
#include <utility>

#include "calls/call.hpp"

namespace redlock::core {

class Holding;

/// Runs one round of compare-delete for a lease that has ended. It never retries: keys that it misses expire.
class Release final : public VoidCall {
 public:
  /// The holder ended the lease at this time, before its loss or after it.
  Release(std::shared_ptr<Holding> lease, Instant at, bool in_time)
      : in_time_(in_time), lease_(std::move(lease)), at_(at) {}

  void begin() override;
  void advance() override;

  /// A closing client waits for its releases.
  void close() override {}

 private:
  void count_votes();
  void on_finished(Context& context) override;

  bool in_time_;
  bool was_held_ = false;
  std::shared_ptr<Holding> lease_;
  Instant at_;
  Instant deadline_;
};

/// Sends a release whose answers nobody waits for, as soon as there is room. It goes to those of `to` that are still
/// connected then, and ahead of every later acquire.
void clean_up(Context& context, Command release, NodeSet to);

}  // namespace redlock::core
