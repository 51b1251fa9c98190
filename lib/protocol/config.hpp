#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "protocol/keys.hpp"
#include "protocol/quorum.hpp"
#include "redlock/expiry.hpp"

namespace redlock::core {

/// How long a healthy node on a busy machine may lag behind its peers.
inline constexpr Millis scheduling_slack{30};

/// The settings of one client, already checked, and the spans that follow from them.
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

  /// The most unanswered work that a node may have before new calls wait. The unit is about one SET.
  std::size_t window = 4096;

  /// The most that one call of a script may weigh, in the units of `Weight`. It keeps a script well under 5 ms.
  std::size_t script_weight = 256;

  Quorum quorum() const { return Quorum(nodes.size()); }

  /// Whether a call may stay past its `wait` when the client has had no chance yet to watch what is in its way.
  bool stays() const { return expiry != Expiry::watched; }

  /// The whole name of one of the side keys or channels in `keys`.
  std::string side_key(std::string_view name = {}) const {
    return std::string(key_prefix).append(keys::side).append(name);
  }

  /// By how much two clocks may disagree about `span`. The 2 ms cover Redis's rounding of expiry times.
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

  /// The most that a call waits for connections, on top of its own time. A silent handshake is given up by then.
  Duration connect_limit() const { return silence_limit(); }
};

}  // namespace redlock::core
