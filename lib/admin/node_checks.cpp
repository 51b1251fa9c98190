#include <fmt/format.h>

#include "admin/findings.hpp"
#include "base/text.hpp"
#include "protocol/config.hpp"

namespace redlock::admin {
namespace {

using namespace std::chrono_literals;
using core::Settings;
using std::chrono::microseconds;
using Severity = Finding::Severity;

double seconds(core::Duration span) { return std::chrono::duration<double>(span).count(); }

template <class... Args>
void find(NodeDiagnosis& node, Severity severity, fmt::format_string<Args...> format, Args&&... args) {
  node.findings.push_back({.severity = severity, .message = fmt::format(format, std::forward<Args>(args)...)});
}

void check_state(NodeDiagnosis& node, const core::Config& config, const Answer& answer) {
  const NodeStatus& status = node.status = answer.status;
  const bool answered = answer.as<Settings>() != nullptr;
  node.usable = status.state == NodeState::voting && answered;
  if (status.state == NodeState::misconfigured) {
    find(node, Severity::misconfigured, "{}", status.reason);
  } else if (!answered) {
    find(node, Severity::warning, "{}. Check the server, its address and the network", answer.problem());
  } else if (status.state == NodeState::guarded) {
    find(node, Severity::warning,
         "{}: keep a client open for {:.1f} s, as redlock doctor --wait-all does, before you restart another node",
         status.reason, seconds(status.guard_left));
  } else if (!status.reason.empty()) {
    find(node, Severity::warning, "{}", status.reason);
  }
  if (node.latency && *node.latency > config.node_timeout / 5) {
    find(node, Severity::warning, "it took {:.3f} s to answer: look for load or slow commands, or raise node_timeout",
         seconds(*node.latency));
  }
}

void check_calls(NodeDiagnosis& node, const core::RiskyCalls& calls) {
  if (calls.role_changes > 0) {
    find(node, Severity::warning,
         "it has been sent REPLICAOF or SLAVEOF {} time{} since it started. Each guards it for max_ttl, even NO ONE "
         "on a master: keep failover tools away from it, or deny them +replicaof and +slaveof",
         calls.role_changes, calls.role_changes == 1 ? "" : "s");
  }
}

void check_persistence(NodeDiagnosis& node, Settings::Log log) {
  if (log == Settings::Log::fsync_unknown) {
    find(node, Severity::warning,
         "the restart guard is off, and it refuses CONFIG GET: check that appendfsync is always, and "
         "no-appendfsync-on-rewrite is no");
  } else if (log == Settings::Log::fsync_unless_rewriting) {
    find(node, Severity::unsafe,
         "the restart guard is off, and it skips the fsync while it saves or rewrites its log: turn the guard on, or "
         "set no-appendfsync-on-rewrite no");
  } else if (log != Settings::Log::fsync_always) {
    find(node, Severity::unsafe,
         "the restart guard is off, and a restart makes it forget locks: turn the guard on, or set appendonly yes "
         "and appendfsync always");
  }
}

void check_settings(NodeDiagnosis& node, const core::Config& config, const Settings& settings) {
  if (!settings.has_info) {
    find(node, Severity::warning, "it refuses INFO, so its role, eviction and persistence are unchecked: add +info");
    return;
  }
  const Settings::Log log = settings.append_only_log;
  node.role = settings.role;
  node.eviction = settings.eviction;
  node.persistence =
      std::string(log == Settings::Log::off ? "no-aof" : "aof") + (log == Settings::Log::fsync_always ? "-always" : "");
  if (config.allow_eviction && node.eviction != "noeviction") {
    find(node, Severity::unsafe, "it may evict a lock that is held (maxmemory-policy {}): set the policy to noeviction",
         node.eviction);
  }
  if (!config.restart_guard) {
    check_persistence(node, log);
  }
}

void check_rights(NodeDiagnosis& node, const core::Config& config, const Settings& settings) {
  if (!settings.denied_commands.empty()) {
    node.usable = false;
    find(node, Severity::misconfigured, "its ACL denies what locks need: allow{}", settings.denied_commands);
  }
  if (!settings.refusal.empty() && node.status.state != NodeState::misconfigured) {
    node.usable = false;
    find(node, Severity::misconfigured, "{}", settings.refusal);
  }
  if (!settings.allows_notices) {
    find(node, Severity::warning,
         "waiters get no notices from it, and fall back on polling: allow +publish +subscribe &{}*",
         core::printable(config.side_key(keys::wake_channel)));
  }
  if (!settings.allows_inspection) {
    find(node, Severity::warning, "this user cannot list locks: allow +eval +scan");
  }
}

void check_floors(NodeDiagnosis& node, const core::Config& config, const Settings& settings, core::NodeTime usual) {
  if (microseconds(settings.highest_floor - usual) > config.max_ttl) {
    find(node, core::leaves_room(settings.highest_floor) ? Severity::warning : Severity::misconfigured,
         "its fence floor for {} is {}, far ahead of the clocks and of the other nodes' floors, so it refuses fences "
         "there: unless a resource has seen a fence that high, remove that member from {} with ZREM",
         core::quoted(settings.key_of_highest_floor), settings.highest_floor,
         core::quoted(config.side_key(keys::floors)));
  }
}

void check_clock(NodeDiagnosis& node, const core::Config& config, microseconds gap) {
  // Fences rely on no two clocks being more than half of max_ttl apart, so each must be within a quarter of the median.
  const microseconds certain = std::chrono::abs(gap) - node.latency.value_or(0us);
  const bool unsafe = certain > config.max_ttl / 4;
  if (unsafe || certain > 1s) {
    find(node, unsafe ? Severity::unsafe : Severity::warning,
         "its clock is {:+.3f} s from the other nodes'{}: stop it, correct the clock, start it, and have NTP slew it "
         "from then on",
         seconds(gap), unsafe ? ", so a fence could go backwards after a restart" : "");
  }
}

}  // namespace

void check_node(const core::Config& config, const Answer& answer, const core::RiskyCalls& calls, const Usual& usual,
                NodeDiagnosis& node) {
  check_state(node, config, answer);
  check_calls(node, calls);
  if (const auto* const settings = answer.as<Settings>()) {
    check_settings(node, config, *settings);
    check_rights(node, config, *settings);
    check_floors(node, config, *settings, usual.fence);
  }
  if (node.clock_offset) {
    check_clock(node, config, *node.clock_offset - usual.clock_offset);
  }
}

}  // namespace redlock::admin
