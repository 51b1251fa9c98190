#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/time.hpp"

namespace redlock::core {

class Context;
class Holding;

/// Starts the renewals that are due, as fast as the nodes answer them. Sending more would only make them time out on
/// the nodes and be sent again, until every lease was lost.
///
/// Renewals have a window of their own, so they never wait for a call, nor a call for them.
class Watchdog {
 public:
  /// As a multiple of `Config::window`. So if both are full, renewals get most of the nodes' time.
  static constexpr std::size_t windows = 2;

  explicit Watchdog(Context& context) : context_(context) {}

  void add(std::shared_ptr<Holding> lease);

  /// Starts renewals for as long as there is room, beginning with the lease that would be lost first.
  void let_in();

 private:
  bool has_room() const;

  Context& context_;

  /// By when they would be lost. The leases of one turn share an entry.
  std::map<Instant, std::vector<std::shared_ptr<Holding>>> due_;
};

}  // namespace redlock::core
