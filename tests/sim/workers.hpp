#pragma once

#include <deque>
#include <functional>
#include <stop_token>
#include <vector>

#include "sim/world.hpp"

namespace redlock::sim {

/// A service that runs `Partitions`: it keeps each partition until it has ended, drains it, and releases it.
class Worker {
 public:
  Worker(World& world, Client& process, const core::Request& partition);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  Client& client;
  Call& run;
  const int count;
  Duration drain_time{};

  void stop() { client.cancel(run); }
  bool is_running() const { return client.takes_calls() && !run.ended; }

  /// How many partitions it has that are valid.
  std::size_t size() const;

  /// How many it has been given in all.
  std::size_t gains() const { return partitions_.size(); }

 private:
  struct Partition {
    Partition(const Call& granted, const std::stop_token& end, std::function<void()> drain)
        : lease(granted),
          ended(end),
          on_end(end, drain),
          on_loss(granted.lease->state.lost_token(), std::move(drain)) {}

    const Call& lease;
    std::stop_token ended;
    std::stop_callback<std::function<void()>> on_end;
    std::stop_callback<std::function<void()>> on_loss;
  };

  void await_gain();

  World& world_;
  std::deque<Partition> partitions_;
};

/// The request for one of so many partitions, as `Partitions` makes it.
core::Request partition_of(int count, Millis ttl);

/// Whether the running workers have all their partitions, in shares that differ by at most one.
bool are_balanced(const std::deque<Worker>& workers);

}  // namespace redlock::sim
