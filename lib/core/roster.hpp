#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config.hpp"
#include "core/messages.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

/// Which nodes may vote: the vetting of each health check, and the restart guard.
class Roster {
 public:
  explicit Roster(const Config& config);

  void on_connecting(Node node);
  void on_health(Node node, const Health& health, Duration round_trip, Instant now);
  void on_disconnected(Node node, const Fault& fault);

  NodeSet connecting() const { return connecting_; }
  NodeSet connected() const { return connected_; }

  /// The nodes that are connected and have passed vetting. They get commands, whether they are guarded or not.
  NodeSet fit() const { return fit_; }

  /// The nodes that have failed vetting, or that refused the handshake and are not being tried again just now.
  NodeSet misconfigured() const;

  /// Why the node's connection may have reached the wrong server, if there is a reason to think so.
  std::optional<Fault> doubt_about(Node node) const;

  NodeSet guarded(Instant now) const;
  Instant guard_end(Node node) const { return members_[node].guard_end; }

  NodeStatus status(Node node, Instant now) const;

 private:
  struct Member {
    std::optional<Fault> fault;
    std::optional<ServerInfo> info;
    std::string run_id;  ///< Outlives the connection, so that a restart is noticed.
    std::string defect;  ///< Why it failed vetting.
    Instant guard_end = Instant::min();
    Duration latency{};
  };

  void update_guard(Member& member, const ServerInfo& info, Instant now) const;
  std::string find_defect(Node node) const;
  void vet_all();

  const Config& config_;
  std::vector<Member> members_;
  NodeSet connecting_;
  NodeSet connected_;
  NodeSet fit_;
};

}  // namespace redlock::core
