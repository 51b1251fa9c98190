#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "redlock/expiry.hpp"

namespace redlock::core {

/// Follows the key prefix in every key and channel that is not a lock.
inline constexpr std::string_view side_namespace = "__redlock__:";

/// The message on `Config::pace_channel`.
inline constexpr std::string_view pace_notice = "pace";

/// The settings of one client, already checked.
struct Config {
  std::vector<std::string> nodes{};  ///< Addresses without credentials, for messages.
  std::string key_prefix{};
  std::string owner{};  ///< "host:pid", written into every token.
  Millis node_timeout{500};
  double drift_factor = 0.01;
  Millis max_ttl{60'000};
  Expiry expiry = Expiry::confirmed;
  bool restart_guard = true;
  bool allow_eviction = false;
  bool wants_events = false;
  bool wants_log = false;

  /// How much unanswered work a node may have before new calls wait. The unit is about one SET.
  std::size_t window = 4096;

  /// Whether a call stays past its `wait` if the client has had no chance to watch yet.
  bool stays() const { return expiry != Expiry::watched; }

  /// A majority of the configured nodes, whatever their health.
  std::size_t quorum() const { return (nodes.size() / 2) + 1; }

  std::string side_prefix() const { return key_prefix + std::string(side_namespace); }

  /// Where the nodes tell every client that shorter leases have come into use.
  std::string pace_channel() const { return side_prefix() + "wake:all"; }

  /// The 2 ms cover Redis's rounding of expiry times.
  Duration drift(Duration span) const { return scaled(span, drift_factor) + Millis(2); }

  /// For how long after a round's start its keys are sure to exist.
  Duration validity(Millis ttl) const { return ttl - drift(ttl); }

  /// For how long a client must watch before `span` has surely passed on every other client's clock.
  Millis time_to_watch(Millis span) const { return std::chrono::ceil<Millis>(span + drift(span)); }

  /// For how long after a restart a lease that the node forgot can still be valid.
  Millis guard_period() const { return time_to_watch(max_ttl); }

  /// Health checks come so often that a reading of a node's clock is replaced long before drift spoils it.
  Duration check_interval() const { return std::clamp<Duration>(max_ttl / 2, Millis(50), Millis(2000)); }

  /// A connection that is silent for this long is replaced. The limit is far above a round's timeout, because closing a
  /// connection can lose the clean-ups that are queued on it.
  Duration silence_limit() const { return std::max<Duration>(Millis(4000), 2 * node_timeout); }
};

}  // namespace redlock::core
