#include "admin/node_checks.hpp"

#include "base/text.hpp"

namespace redlock::admin {
namespace {

using namespace std::chrono_literals;
using core::Settings;
using std::chrono::microseconds;
using Severity = Finding::Severity;

double seconds(core::Duration span) { return std::chrono::duration<double>(span).count(); }

}  // namespace

void NodeChecks::check_state(const Answer& answer) {
  const NodeStatus& status = node_.status = answer.status;
  const bool answered = answer.as<Settings>() != nullptr;
  node_.usable = status.state == NodeState::voting && answered;
  if (status.state == NodeState::misconfigured) {
    find(Severity::misconfigured, "{}", status.reason);
  } else if (!answered) {
    find(Severity::warning, "{}. Check the server, its address and the network", answer.problem());
  } else if (status.state == NodeState::guarded) {
    find(Severity::warning,
         "{}: keep a client open for {:.1f} s, as redlock doctor --wait-all does, before you restart another node",
         status.reason, seconds(status.guard_left));
  } else if (!status.reason.empty()) {
    find(Severity::warning, "{}", status.reason);
  }
  if (node_.latency && *node_.latency > config_.node_timeout / 5) {
    find(Severity::warning, "it took {:.3f} s to answer: look for load or slow commands, or raise node_timeout",
         seconds(*node_.latency));
  }
}

void NodeChecks::check_calls(const core::RiskyCalls& calls) {
  if (calls.role_changes > 0) {
    find(Severity::warning,
         "it has been sent REPLICAOF or SLAVEOF {} time{} since it started. Each guards it for max_ttl, even NO ONE "
         "on a master: keep failover tools away from it, or deny them +replicaof and +slaveof",
         calls.role_changes, calls.role_changes == 1 ? "" : "s");
  }
}

void NodeChecks::check_settings(const Settings& settings) {
  if (!settings.has_info) {
    find(Severity::warning, "it refuses INFO, so its role, eviction and persistence are unchecked: add +info");
    return;
  }
  const Settings::Log log = settings.append_only_log;
  node_.role = settings.role;
  node_.eviction = settings.eviction;
  node_.persistence =
      std::string(log == Settings::Log::off ? "no-aof" : "aof") + (log == Settings::Log::fsync_always ? "-always" : "");
  if (config_.allow_eviction && node_.eviction != "noeviction") {
    find(Severity::unsafe, "it may evict a lock that is held (maxmemory-policy {}): set the policy to noeviction",
         node_.eviction);
  }
  if (!config_.restart_guard) {
    check_persistence(log);
  }
}

void NodeChecks::check_persistence(Settings::Log log) {
  if (log == Settings::Log::fsync_unknown) {
    find(Severity::warning,
         "the restart guard is off, and it refuses CONFIG GET: check that appendfsync is always, and "
         "no-appendfsync-on-rewrite is no");
  } else if (log == Settings::Log::fsync_unless_rewriting) {
    find(Severity::unsafe,
         "the restart guard is off, and it skips the fsync while it saves or rewrites its log: turn the guard on, or "
         "set no-appendfsync-on-rewrite no");
  } else if (log != Settings::Log::fsync_always) {
    find(Severity::unsafe,
         "the restart guard is off, and a restart makes it forget locks: turn the guard on, or set appendonly yes "
         "and appendfsync always");
  }
}

void NodeChecks::check_rights(const Settings& settings) {
  if (!settings.denied_commands.empty()) {
    node_.usable = false;
    find(Severity::misconfigured, "its ACL denies what locks need: allow{}", settings.denied_commands);
  }
  if (!settings.refusal.empty() && node_.status.state != NodeState::misconfigured) {
    node_.usable = false;
    find(Severity::misconfigured, "{}", settings.refusal);
  }
  if (!settings.allows_notices) {
    find(Severity::warning, "waiters get no notices from it, and fall back on polling: allow +publish +subscribe &{}*",
         core::printable(config_.side_key(keys::wake_channel)));
  }
  if (!settings.allows_inspection) {
    find(Severity::warning, "this user cannot list locks: allow +eval +scan");
  }
}

void NodeChecks::check_floors(const Settings& settings, core::NodeTime usual) {
  if (microseconds(settings.highest_floor - usual) > config_.max_ttl) {
    find(core::leaves_room(settings.highest_floor) ? Severity::warning : Severity::misconfigured,
         "its fence floor for {} is {}, far ahead of the clocks and of the other nodes' floors, so it refuses fences "
         "there: unless a "
         "resource has seen a fence that high, remove that member from {} with ZREM",
         core::quoted(settings.key_of_highest_floor), settings.highest_floor,
         core::quoted(config_.side_key(keys::floors)));
  }
}

void NodeChecks::check_clock(microseconds gap) {
  // Fences rely on no two clocks being more than half of max_ttl apart, so each must be within a quarter of the median.
  const microseconds certain = std::chrono::abs(gap) - node_.latency.value_or(0us);
  const bool unsafe = certain > config_.max_ttl / 4;
  if (unsafe || certain > 1s) {
    find(unsafe ? Severity::unsafe : Severity::warning,
         "its clock is {:+.3f} s from the other nodes'{}: stop it, correct the clock, start it, and have NTP slew it "
         "from then on",
         seconds(gap), unsafe ? ", so a fence could go backwards after a restart" : "");
  }
}

}  // namespace redlock::admin
