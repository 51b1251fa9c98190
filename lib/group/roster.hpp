#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "group/guard.hpp"
#include "protocol/commands.hpp"
#include "protocol/config.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

/// Which nodes may vote: the vetting of each health check, and the restart guard.
class Roster {
 public:
  Roster(const Config& config, const Guard& guard);

  void on_connecting(Node node);
  void on_health(Node node, const Health& health, Duration round_trip, Instant now);
  void on_disconnected(Node node, const Fault& fault);

  NodeSet connecting() const { return connecting_; }

  /// The nodes whose first handshake has neither ended nor failed.
  NodeSet untried() const;

  NodeSet connected() const { return connected_; }

  /// The nodes that are connected and have passed vetting. They get commands, whether they are guarded or not.
  NodeSet fit() const { return fit_; }

  /// The nodes that have failed vetting, or that refused the handshake and are not being tried again just now.
  NodeSet misconfigured() const;

  /// Why the node's connection may have reached the wrong server, if there is a reason to think so.
  std::optional<Fault> doubt_about(Node node) const;

  NodeSet guarded(Instant now) const;

  /// Null unless the node is connected, and allows INFO.
  const ServerInfo* info(Node node) const;

  /// When the node last answered a health check.
  Instant heard_at(Node node) const { return members_[node].heard_at; }

  /// Whether one of the nodes has a `run_id` that starts so, and may have started after `time`.
  bool may_have_started_after(std::string_view run_id, Instant time) const;

  /// The connected nodes whose uptime says that they had started by `time`. It is a hint, since it follows a wall
  /// clock.
  NodeSet up_since(Instant time) const;

  /// The round trip of the node's last health check.
  Duration latency(Node node) const { return members_[node].latency; }

  NodeStatus status(Node node, Instant now) const;

 private:
  struct Member {
    std::optional<Fault> fault;
    std::optional<ServerInfo> info;
    std::string run_id;  ///< Outlives the connection, so that a duplicate gets no vote while the first entry is down.
    std::string defect;  ///< Why it failed vetting.
    std::string denial;  ///< Why it refuses a part of the health check.
    Instant started_by;
    Instant heard_at;
    Duration latency{};
  };

  std::string find_defect(Node node) const;
  void vet_all();

  const Config& config_;
  const Guard& guard_;
  std::vector<Member> members_;
  NodeSet connecting_;
  NodeSet connected_;
  NodeSet fit_;
};

}  // namespace redlock::core
