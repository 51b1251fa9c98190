#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/config.hpp"
#include "protocol/messages.hpp"
#include "redlock/stats.hpp"

namespace redlock::protocol {

/// Which nodes may vote: the vetting of each checkup, and the restart guard.
class Roster {
 public:
  explicit Roster(const Config& config);

  void on_connecting(Node node);
  void on_checkup(Node node, const Checkup& checkup, Instant now);
  void on_disconnected(Node node, const Fault& fault);

  NodeSet connecting() const { return connecting_; }
  NodeSet connected() const { return connected_; }

  /// Connected, and passed vetting. These get commands, guarded or not.
  NodeSet fit() const { return fit_; }

  /// Failed vetting, or turned the handshake down and is not being tried again just now.
  NodeSet misconfigured() const;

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

}  // namespace redlock::protocol
