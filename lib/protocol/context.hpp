#pragma once

#include <list>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/actions.hpp"
#include "protocol/cluster_clock.hpp"
#include "protocol/config.hpp"
#include "protocol/entropy.hpp"
#include "protocol/mint.hpp"
#include "protocol/outbox.hpp"
#include "protocol/roster.hpp"
#include "protocol/scheduler.hpp"

namespace redlock::protocol {

/// How long a healthy node on a busy machine may lag behind its peers.
inline constexpr Millis scheduling_slack{30};

/// The callers of one client that wait for the same thing, oldest first. Only the first talks to the nodes.
using Lines = std::unordered_map<std::string, std::list<Machine*>>;

/// What the machines of one engine share.
class Context {
 public:
  Context(Config settings, Entropy source, Instant start);

  const Config config;
  Entropy entropy;
  Instant now;
  Roster roster{config};
  ClusterClock clock{config};
  Mint mint{config, entropy};
  Outbox outbox{config.nodes.size()};
  Lines lines;
  std::vector<Action> actions;
  NodeSet listening;
  std::uint64_t resends = 0;

  /// Until when new attempts wait for the nodes that are a little slower to connect than the first quorum.
  Instant gathering_until = Instant::min();

  Scheduler scheduler;

  bool is_quorum(NodeSet nodes) const { return nodes.size() >= config.quorum(); }

  /// Such a node gets no new locks, which bounds its backlog.
  bool is_behind(Node node) const;

  /// The nodes that get new commands.
  NodeSet reachable() const;

  /// The nodes whose answers count.
  NodeSet trusted() const { return roster.fit() - roster.guarded(now); }

  NodeSet voters() const { return reachable() & trusted(); }

  /// The nodes that get the clean-up of a token that was sent to `sent`.
  NodeSet to_clean(NodeSet sent) const { return reachable() | (sent & roster.connected()); }

  NodeStatus status(Node node) const;

  void send(std::shared_ptr<Round> round, NodeSet to);

  /// Sends a release whose answers nobody waits for.
  void clean_up(std::shared_ptr<const Bid> bid, NodeSet to, bool keep_waiting);

  /// From half of `span` to all of it.
  Duration jittered(Duration span) const;
};

}  // namespace redlock::protocol
