#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "calls/dispatcher.hpp"

namespace redlock::core {

class Holding;

/// Starts the automatic renewals that are due, as fast as the nodes answer them. Sending more would only make them time
/// out on the nodes and be sent again, until every lease was lost.
///
/// These renewals have a window of their own, so they never wait for a call, nor a call for them.
class Renewer {
 public:
  /// The size of that window, as a multiple of `Config::window`. If both are full, renewals get most of the nodes'
  /// time.
  static constexpr std::size_t windows = 2;

  explicit Renewer(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  void add(std::shared_ptr<Holding> lease);

  /// Starts renewals for as long as there is room, beginning with the lease that would be lost first.
  void let_in();

 private:
  bool has_room() const;

  Dispatcher& dispatcher_;

  /// By when they would be lost. The leases of one turn share an entry.
  std::map<Instant, std::vector<std::shared_ptr<Holding>>> due_;
};

}  // namespace redlock::core
