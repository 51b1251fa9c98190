#pragma once

#include <memory>
#include <vector>

#include "calls/dispatcher.hpp"
#include "leases/holding.hpp"

namespace redlock::core {

/// Keeps the count's lease of a worker that has ended for as long as any of its partitions drains, so that no worker
/// with another count starts meanwhile.
///
/// A client closes its machines in the order in which they were added. Add this one before the worker takes a lease, so
/// that it still finds all of them running.
class Drain final : public Machine {
 public:
  explicit Drain(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  /// `count` is null if the worker has no such lease.
  void take_over(std::shared_ptr<Holding> count, std::vector<std::shared_ptr<Holding>> partitions);

  void advance() override;
  void close() override;

 private:
  Dispatcher& dispatcher_;
  std::shared_ptr<Holding> count_;
  std::vector<std::shared_ptr<Holding>> partitions_;
};

}  // namespace redlock::core
