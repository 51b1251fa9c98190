#pragma once

#include <deque>
#include <memory>
#include <memory_resource>
#include <vector>

#include "base/clock.hpp"
#include "calls/scheduler.hpp"
#include "calls/window.hpp"
#include "engine/turn.hpp"
#include "group/cluster_clock.hpp"
#include "group/floors.hpp"
#include "group/guard.hpp"
#include "group/link.hpp"
#include "group/outbox.hpp"
#include "group/roster.hpp"
#include "group/settings_notes.hpp"
#include "leases/renewer.hpp"
#include "leases/telemetry.hpp"
#include "protocol/config.hpp"
#include "protocol/tokens.hpp"
#include "records/record_expiry.hpp"
#include "records/sweeper.hpp"
#include "waiting/lines.hpp"
#include "waiting/outage.hpp"
#include "waiting/stalls.hpp"

namespace redlock::core {

/// How long a healthy node on a busy machine may lag behind its peers.
inline constexpr Millis scheduling_slack{30};

/// What the machines of one engine share.
class Context {
  /// For the containers whose entries come and go with every call.
  std::pmr::unsynchronized_pool_resource memory_;

 public:
  Context(Config settings, Entropy source, Instant start, Duration wall_time);

  const Config config;
  Entropy entropy;
  Instant now;
  Turn turn;

  WallClock wall;
  Notes notes{*this};
  Guard guard{*this, config.nodes.size()};
  Roster roster{config, guard};
  ClusterClock clock{config};
  Floors floors{*this, config.nodes.size()};
  Tokens tokens{config, entropy};
  Telemetry telemetry{*this};
  Outbox outbox{config.nodes.size(), memory_};
  Window window{*this};
  Watchdog watchdog{*this};
  Watch watch{*this};
  Sweeper sweeper{*this, config.nodes.size()};
  Outage outage{*this};
  Stalls stalls{*this};
  Waiters waiters{memory_};
  std::deque<Link> links;
  Scheduler scheduler{*this, memory_};

  /// The nodes on which this client is subscribed to its notices.
  NodeSet listening;

  /// How many releases have had to be sent again, because a node had lost its scripts.
  std::uint64_t resent_releases = 0;

  /// Until when new attempts wait for the nodes that are a little slower to connect than the first quorum.
  Instant gathering_until = Instant::min();

  /// Set from the first attempt on. Only such a client leaves a note, so an operator's command raises no alarm.
  bool takes_locks = false;

  bool has_been_granted = false;
  bool has_stayed_for_guard = false;

  /// The call that closes the client, while it runs.
  Machine* closing = nullptr;

  /// Whether this client may take no lock, because another's quorum can miss its own. One that has been granted
  /// something goes on, and one that is refused leaves no note. So a newcomer's mistake stops only the newcomer.
  bool is_refused() const { return !has_been_granted && !notes.missed_quorum().empty(); }

  bool is_quorum(NodeSet nodes) const { return nodes.size() >= config.quorum(); }
  NodeSet all_nodes() const { return NodeSet::first(config.nodes.size()); }

  /// The nodes that have left a command unanswered for `node_timeout`. They get no new ones, which bounds a backlog.
  NodeSet behind() const { return outbox.silent_since(now - config.node_timeout) | outbox.overflowing(); }

  /// The nodes that get renewals.
  NodeSet reachable() const { return roster.fit() - behind(); }

  /// The nodes that get new locks. A slow minority is not waited for, so it is left out once it has four windows of
  /// work. Its backlog must stay short too, since renewals rest on it if a faster node fails.
  NodeSet able_to_lock() const { return reachable() - outbox.with_work_of(4 * config.window); }

  /// The nodes whose answers count.
  NodeSet trusted() const { return roster.fit() - roster.guarded(now); }

  NodeSet voters() const { return reachable() & trusted(); }

  /// The nodes that get the release of a token that was sent to `sent`.
  NodeSet to_release(NodeSet sent) const { return able_to_lock() | (sent & roster.connected()); }

  NodeStatus status(Node node) const;
  Stats stats() const;

  /// Starts a round that has no owner yet.
  std::shared_ptr<Round> send(Command command, NodeSet to);
  void send_again(const std::shared_ptr<Round>& round, Node node);

  /// Called before each attempt.
  void begin_to_lock();

  /// Announces each node whose state has changed, and wakes the machines that watch the nodes.
  void review_nodes();

  /// A random span from half of `span` to all of it.
  Duration jittered(Duration span) const;

 private:
  std::vector<NodeStatus> announced_;
};

}  // namespace redlock::core
