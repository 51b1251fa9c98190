#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "protocol/config.hpp"
#include "protocol/health.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

/// Which nodes are connected, and which of those are *fit*: masters of their own that will not evict a lock.
class Roster {
 public:
  Roster(const Config& config, const Clock& clock);

  void on_connecting(Node node) { connecting_.add(node); }
  void on_expected(Node node) { expected_.add(node); }
  void on_health(Node node, const Health& health, Instant asked);
  void on_disconnected(Node node, const Fault& fault);

  NodeSet connecting() const { return connecting_; }

  /// Those of them that are likely to answer: this is their first connection, or the first since one that had worked
  /// was reset or dropped.
  NodeSet expected() const { return expected_; }

  /// The nodes whose handshake is done. No lock command goes to another, where it could run as the wrong user.
  NodeSet connected() const { return connected_; }

  /// These get commands, whether they are guarded or not.
  NodeSet fit() const { return fit_; }

  /// The nodes that are unfit, or that refused the handshake and are not being tried again just now.
  NodeSet misconfigured() const;

  /// When a quorum has just become fit, the other nodes are probably a moment behind. This says until when new attempts
  /// wait for those that are still connecting, so that a first lease is on all of them.
  Instant gathering_until() const { return gathering_until_; }

  /// Why the node's connection may have reached the wrong server, if there is a reason to think so.
  std::optional<Fault> doubt_about(Node node) const;

  /// Null unless the node is connected, and allows INFO.
  const ServerInfo* info(Node node) const;

  /// When the node last answered a health check, and that check's round trip.
  Instant heard_at(Node node) const { return members_[node].heard_at; }
  Duration latency(Node node) const { return members_[node].latency; }

  /// Whether a node whose `run_id` begins with this text may have started after `time`.
  bool may_have_started_after(std::string_view run_id, Instant time) const;

  /// The connected nodes whose uptime says that they had started by `time`. Uptime follows a wall clock, so this is
  /// only a hint.
  NodeSet up_since(Instant time) const;

  /// It says `voting` for every fit node, and leaves the guard to the caller.
  NodeStatus status(Node node) const;

 private:
  struct Member {
    std::optional<Fault> fault;
    std::optional<ServerInfo> info;
    std::string run_id;  ///< Outlives the connection, so that a duplicate gets no vote while the first entry is down.
    std::string defect;  ///< Why it is unfit.
    std::string denial;  ///< Why it refuses a part of the health check.
    Instant started_by;
    Instant heard_at;
    Duration latency{};
  };

  std::string find_defect(Node node) const;
  void vet_all();

  const Config& config_;
  const Clock& clock_;
  std::vector<Member> members_;
  NodeSet connecting_;
  NodeSet expected_ = connecting_;
  NodeSet connected_;
  NodeSet fit_;
  Instant gathering_until_ = Instant::min();
};

}  // namespace redlock::core
