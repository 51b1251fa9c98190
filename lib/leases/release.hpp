#pragma once

#include <memory>

#include "calls/call.hpp"
#include "leases/holding.hpp"

namespace redlock::core {

/// Runs one round of compare-delete for a lease that has ended. Keys that it misses expire. The round is repeated
/// only if the connections end under it.
class Release final : public VoidCall {
 public:
  /// Ends the lease at once, on any thread, and returns the call that deletes its keys. Null if it was released before.
  static std::shared_ptr<Release> of(const std::shared_ptr<Holding>& lease, Instant now);

  /// The holder ended the lease at this time, before its loss or after it.
  Release(std::shared_ptr<Holding> lease, Instant at, bool in_time);

  void begin() override;
  void advance() override;

  /// A closing client waits for its releases.
  void close() override {}

 private:
  enum class Phase { waiting, voting };  ///< It waits for connections, and for room.

  Instant deadline() const;
  void act_on_votes();
  void on_finished() override;

  Phase phase_ = Phase::waiting;
  bool in_time_;
  bool was_held_ = false;
  bool is_repeated_ = false;
  std::shared_ptr<Holding> lease_;
  Instant at_;
  Instant deadline_;
};

}  // namespace redlock::core
