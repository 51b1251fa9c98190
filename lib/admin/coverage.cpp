#include "admin/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "group/node_group.hpp"

namespace redlock::admin {
namespace {

/// The nodes on which each check was possible, or was not.
struct Sight {
  core::NodeSet answered;
  core::NodeSet with_info;
  core::NodeSet fsync_unknown;
  core::NodeSet with_replicas;
  core::NodeSet names_limited;
  core::NodeSet notices_unknown;
};

Sight sight_of(const core::NodeGroup& group, const std::vector<Answer>& answers) {
  Sight sight;
  for (const core::Node node : group.all()) {
    const auto* const settings = answers[node].as<core::Settings>();
    if (settings == nullptr) {
      continue;
    }
    const auto add_if = [node](bool holds, core::NodeSet& nodes) {
      if (holds) {
        nodes.add(node);
      }
    };
    const core::ServerInfo* const info = group.roster().info(node);
    sight.answered.add(node);
    add_if(settings->has_info, sight.with_info);
    add_if(!group.config().restart_guard && settings->append_only_log == core::Settings::Log::fsync_unknown,
           sight.fsync_unknown);
    add_if(info != nullptr && info->replicas > 0, sight.with_replicas);
    add_if(!settings->allows_any_name, sight.names_limited);
    add_if(!settings->notices_are_certain, sight.notices_unknown);
  }
  return sight;
}

}  // namespace

Coverage coverage_of(const core::NodeGroup& group, const std::vector<Answer>& answers) {
  const Sight sight = sight_of(group, answers);
  Coverage coverage;
  const auto checked = [&](std::string_view what, core::NodeSet nodes) {
    if (!nodes.empty()) {
      coverage.checked.push_back(fmt::format("{}, on {} of {} nodes", what, nodes.size(), answers.size()));
    }
  };
  const auto unchecked = [&](std::string_view what, core::NodeSet nodes) {
    std::vector<std::string_view> names;
    for (const core::Node node : nodes) {
      names.emplace_back(group.config().nodes[node]);
    }
    if (!names.empty()) {
      coverage.unchecked.push_back(fmt::format("{} ({})", what, fmt::join(names, ", ")));
    }
  };

  checked("rights, writes, latency, clocks, fences and other clients' settings", sight.answered);
  checked("versions, roles, replicas, duplicates and eviction", sight.with_info);
  checked(group.config().restart_guard ? "the restart guard" : "an fsync for every write",
          sight.with_info - sight.fsync_unknown);

  unchecked("the settings of nodes that did not take the checks", group.all() - sight.answered);
  unchecked("versions, roles, duplicates, eviction and persistence, without INFO", sight.answered - sight.with_info);
  unchecked("an fsync for every write, without CONFIG GET", sight.fsync_unknown);
  unchecked("that no Sentinel or managed service can fail over to a replica", sight.with_replicas);
  unchecked("that the ACL covers your lock names, since it covers only some", sight.names_limited);
  unchecked("the right to SUBSCRIBE, which takes Redis 7 and +eval to ask about", sight.notices_unknown);
  return coverage;
}

}  // namespace redlock::admin
