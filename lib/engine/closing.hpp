#pragma once

#include "calls/dispatcher.hpp"
#include "records/sweeper.hpp"

namespace redlock::core {

/// A client's last call. It ends all other calls and all leases, and then waits for the nodes to answer the last
/// releases and clean-ups. It does not wait for a frozen minority. The engine advances it at the end of every turn.
class Closing final : public VoidCall {
 public:
  Closing(Dispatcher& dispatcher, RecordExpiry& expiry, Sweeper& sweeper)
      : VoidCall(dispatcher), expiry_(expiry), sweeper_(sweeper) {}

  void begin() override;
  void advance() override;
  void close() override {}

 private:
  /// The phases follow each other in this order.
  enum class Phase {
    waiting_for_calls,  ///< Only releases are left, and each has a deadline of its own.
    waiting_for_nodes,  ///< To answer the releases and clean-ups that nobody else waits for.
  };

  RecordExpiry& expiry_;
  Sweeper& sweeper_;
  Phase phase_ = Phase::waiting_for_calls;
  Instant deadline_;
};

}  // namespace redlock::core
