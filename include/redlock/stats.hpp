#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "redlock/error.hpp"
#include "redlock/events.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// Whether a node's answers count.
enum class NodeState {
  connecting,     ///< Its handshake has not finished.
  voting,         ///< They count.
  guarded,        ///< It has not been watched for `max_ttl`, and may have forgotten locks that are still held.
  behind,         ///< It is connected, but has left commands unanswered for `node_timeout`.
  down,           ///< It cannot be reached. The client keeps trying.
  misconfigured,  ///< It needs an operator.
};

/// The enumerator's name, such as "voting".
REDLOCK_API const char* to_string(NodeState state) noexcept;

struct NodeStatus {
  std::string node{};  ///< Its address, without credentials.
  NodeState state{};
  std::string reason{};                    ///< The cause and the remedy. For a voting node, a warning or nothing.
  std::chrono::milliseconds guard_left{};  ///< How much longer the restart guard keeps it from voting.
  std::chrono::microseconds latency{};     ///< The round trip of its last health check.
};

/// How many durations fell into each of a fixed set of ranges.
struct Histogram {
  /// The upper end of each range, in seconds, inclusive.
  static constexpr std::array<double, 14> bounds{0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                                 0.1,     0.25,   1,     2.5,    10,    60,   600};

  std::array<std::uint64_t, bounds.size() + 1> counts{};  ///< Not cumulative. The last is for all longer durations.
  std::chrono::duration<double> sum{};
};

/// Totals since the client was opened. A missing map entry means zero.
struct Stats {
  std::uint64_t acquired = 0;
  std::map<Errc, std::uint64_t> acquire_failures{};
  std::uint64_t contended = 0;  ///< Acquires that found the lock taken, whatever their outcome.
  std::uint64_t renewals = 0;
  std::uint64_t renewal_failures = 0;  ///< Failed tries. Most are followed by a retry that succeeds.
  std::map<LossReason, std::uint64_t> losses{};
  std::uint64_t released = 0;
  std::map<Errc, std::uint64_t> release_failures{};  ///< `lost` counts the releases that found the lock gone.
  std::uint64_t dropped_events = 0;                  ///< Not passed to the hooks, since 100,000 were waiting.

  std::uint64_t held = 0;     ///< Leases that are valid now.
  std::uint64_t waiting = 0;  ///< Acquires that are under way now.

  Histogram wait_time{};  ///< From an acquire's start to its outcome.
  Histogram hold_time{};  ///< From a grant to its release.
  std::vector<NodeStatus> nodes{};

  /// Acquires that found a lease's keys gone, and only its record in their way. Its holder crashed, or a clock
  /// has stepped.
  std::uint64_t blocked_by_record = 0;

  /// How many sets of settings, in use by other clients of these nodes now, conflict with this client's so that a lock
  /// could be granted twice.
  std::uint64_t disagreements = 0;
};

}  // namespace redlock
