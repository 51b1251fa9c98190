#pragma once

#include "base/journal.hpp"
#include "group/cluster_clock.hpp"
#include "group/floors.hpp"
#include "group/guard.hpp"
#include "group/roster.hpp"
#include "group/settings_notes.hpp"

namespace redlock::core {

/// All that the client learns from health checks, and so which nodes it trusts. It passes each check through its parts,
/// and sends nothing itself.
class Vetting {
 public:
  Vetting(const Config& config, const Clock& clock, Entropy& entropy, Journal& journal)
      : roster(config, clock),
        guard(config, clock, entropy, roster),
        notes(config, clock, roster, journal),
        cluster_clock(config),
        floors_(config),
        config_(config),
        clock_(clock) {}

  Roster roster;
  Guard guard;
  SettingsNotes notes;
  ClusterClock cluster_clock;

  /// What the node's next health check must tell it.
  command::CheckHealth next_check(Node node);

  /// `asked` is when the check was sent.
  void on_health(Node node, const Health& health, Instant asked);

  /// The nodes whose answers count.
  NodeSet trusted() const { return roster.fit() - guard.guarded(); }

  NodeStatus status(Node node) const;

 private:
  Floors floors_;
  const Config& config_;
  const Clock& clock_;
};

}  // namespace redlock::core
