#pragma once

// What the parts of the fleet benchmark share. See scripts/bench, and docs/performance.md.

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "redlock/client.hpp"
#include "support/nodes.hpp"

namespace redlock::bench {

using Seconds = std::chrono::duration<double>;

/// What the nodes have done so far, on average.
struct NodeWork {
  double cpu_seconds = 0;
  double commands = 0;  ///< With those inside scripts.
};

/// Servers that vote at once with the restart guard on.
class Group {
 public:
  explicit Group(std::size_t nodes);

  /// The defaults.
  Options options() const { return {.nodes = nodes_.addresses()}; }
  support::RedisServer& operator[](std::size_t node) { return nodes_[node]; }

  /// Lets that much time pass, and returns the work per second.
  NodeWork rate_over(Seconds span);

 private:
  NodeWork work();

  support::Nodes nodes_;
};

/// Counters that all the processes of a `Crowd` share.
struct Counts {
  std::atomic<bool> may_start;
  std::atomic<std::int64_t> ready;
  std::atomic<std::int64_t> granted;
  std::atomic<std::int64_t> overloaded;
  std::atomic<std::int64_t> failed;  ///< For any other reason.
  std::atomic<std::int64_t> lost;

  void add(const Result<Lease>& outcome);
};

/// Many clients in other processes. Make it while this process has no client, since it forks.
class Crowd {
 public:
  using Work = std::function<void(const Client&, Counts&)>;

  /// By default, a process has as many clients as its limit on open files allows.
  Crowd(const Options& options, int clients, const Work& work, int clients_per_process = 250);
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd();

  /// Has each client opened and given to `work`, and returns once all have been.
  void start();

  Counts& counts() const { return *counts_; }

 private:
  int clients_;
  Counts* counts_;
  std::vector<pid_t> processes_;
};

/// Returns how long that took. Throws after two minutes.
Seconds wait_until(const std::function<bool()>& done);

// The parts. Each prints a table.
void measure_waiters(std::size_t nodes);
void measure_watchers(std::size_t nodes);
void measure_overload(std::size_t nodes);
void measure_scripts(std::size_t nodes);
void measure_partitions(std::size_t nodes);

}  // namespace redlock::bench
