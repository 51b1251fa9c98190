#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/time.hpp"

namespace redlock::protocol {

/// Follows the key prefix in every key and channel that is not a lock.
inline constexpr std::string_view side_namespace = "__redlock__:";

/// The settings of one client, already checked.
struct Config {
  std::vector<std::string> nodes{};  ///< Addresses without credentials, for messages.
  std::string key_prefix{};
  std::string owner{};  ///< "host:pid", written into every token.
  Millis node_timeout{500};
  double drift_factor = 0.01;
  Millis max_ttl{60'000};
  bool restart_guard = true;
  bool allow_eviction = false;

  /// A majority of the configured nodes, whatever their health.
  std::size_t quorum() const { return (nodes.size() / 2) + 1; }

  std::string side_prefix() const { return key_prefix + std::string(side_namespace); }

  /// A permit's key is this, followed by its number.
  std::string pool_of(const std::string& name) const { return side_prefix() + "permit:" + name + ":"; }

  /// The 2 ms cover Redis's rounding of expiry times.
  Duration drift(Duration span) const { return scaled(span, drift_factor) + Millis(2); }

  /// For how long after a round's start its keys are sure to exist.
  Duration validity(Millis ttl) const { return ttl - drift(ttl); }

  /// For how long after a restart a lease that the node forgot can still be valid.
  Duration guard_period() const { return max_ttl + drift(max_ttl); }

  /// Often enough that a reading of a node's clock is replaced long before drift spoils it.
  Duration checkup_interval() const { return std::clamp<Duration>(max_ttl / 2, Millis(50), Millis(2000)); }
};

}  // namespace redlock::protocol
