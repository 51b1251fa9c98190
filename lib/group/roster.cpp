#include "group/roster.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/rare_branch.hpp"

namespace redlock::core {

Roster::Roster(const Config& config, const Clock& clock)
    : config_(config), clock_(clock), members_(config.nodes.size()), connecting_(config.quorum().all_nodes()) {}

void Roster::on_health(Node node, const Health& health, Instant asked) {
  const Instant now = clock_.now();
  if (!config_.quorum().is_met_by(fit_)) {
    gathering_until_ = now + scheduling_slack;
  }
  Member& member = members_[node];
  if (health.info) {
    member.run_id = health.info->run_id;
    // Uptime is a difference of whole seconds, so it can overstate by one.
    member.started_by =
        now - std::chrono::seconds(std::clamp<std::int64_t>(health.info->uptime_seconds, 1, 1'000'000) - 1);
  }
  member.denial = health.script_failed_as(Failure::Kind::denied) ? health.script_failure.value().cause : "";
  if (REDLOCK_RARE(!health.info && config_.restart_guard)) {
    member.denial = fault_of(health.lacks_info ? Trouble::lacks_command : Trouble::denies_info, "INFO").cause;
  }
  member.info = health.info;
  member.fault.reset();
  member.latency = now - asked;
  member.heard_at = now;
  connecting_.remove(node);
  expected_.remove(node);
  connected_.add(node);
  vet_all();
}

void Roster::on_disconnected(Node node, const Fault& fault) {
  members_[node].fault = fault;
  connecting_.remove(node);
  expected_.remove(node);
  connected_.remove(node);
  vet_all();
}

std::string Roster::find_defect(Node node) const {
  const std::optional<ServerInfo>& info = members_[node].info;
  if (!info) {
    return members_[node].denial;
  }
  for (Node earlier = 0; earlier < node; ++earlier) {
    if (REDLOCK_RARE(members_[earlier].run_id == info->run_id)) {
      return fault_of(Trouble::duplicate, config_.nodes[earlier]).cause;
    }
  }
  if (REDLOCK_RARE(info->cluster || info->replica)) {
    return fault_of(info->cluster ? Trouble::cluster : Trouble::replica).cause;
  }
  if (REDLOCK_RARE(!info->eviction_policy.empty() && !config_.allow_eviction)) {
    return fault_of(Trouble::evicts, info->eviction_policy).cause;
  }
  return members_[node].denial;
}

// One node's run_id can make another a duplicate, so every change vets them all.
void Roster::vet_all() {
  fit_ = {};
  for (const Node node : connected_) {
    members_[node].defect = find_defect(node);
    if (members_[node].defect.empty()) {
      fit_.add(node);
    }
  }
}

NodeSet Roster::misconfigured() const {
  const auto has_refused = [this](Node node) {
    const std::optional<Fault>& fault = members_[node].fault;
    return fault && fault->misconfigured;
  };
  return (connected_ - fit_) | (config_.quorum().all_nodes() - connecting_).where(has_refused);
}

std::optional<Fault> Roster::doubt_about(Node node) const {
  const Member& member = members_[node];
  if (!fit_.has(node)) {
    return Fault{.cause = member.defect, .misconfigured = true};
  }
  // Of two addresses that lead to one server the first keeps the vote, but it may be the one that has gone astray.
  for (const Node other : connected_ - fit_) {
    if (REDLOCK_RARE(member.info && members_[other].run_id == member.run_id)) {
      return Fault{fmt::format("it reached the same server as {}, and is dialled again", config_.nodes[other])};
    }
  }
  return std::nullopt;
}

const ServerInfo* Roster::info(Node node) const {
  const std::optional<ServerInfo>& info = members_[node].info;
  return connected_.has(node) && info ? &*info : nullptr;
}

bool Roster::may_have_started_after(std::string_view run_id, Instant time) const {
  return std::ranges::any_of(
      members_, [&](const Member& member) { return member.run_id.starts_with(run_id) && member.started_by > time; });
}

NodeSet Roster::up_since(Instant time) const {
  return connected_.where([&](Node node) { return members_[node].info && members_[node].started_by <= time; });
}

NodeStatus Roster::status(Node node) const {
  const Member& member = members_[node];
  NodeStatus status{.node = config_.nodes[node], .state = NodeState::voting};
  status.latency = std::chrono::ceil<std::chrono::microseconds>(member.latency);
  if (member.fault) {
    status.state = member.fault->misconfigured ? NodeState::misconfigured : NodeState::down;
    status.reason = member.fault->cause;
  } else if (!connected_.has(node)) {
    status.state = NodeState::connecting;
    status.reason = "its first handshake is still under way";
  } else if (!fit_.has(node)) {
    status.state = NodeState::misconfigured;
    status.reason = member.defect;
  } else if (REDLOCK_RARE(member.info && member.info->replicas > 0)) {
    status.reason = "it has replicas, and a failover to one can grant a lock twice: never promote them";
  }
  return status;
}

}  // namespace redlock::core
