#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "admin/findings.hpp"
#include "group/node_group.hpp"

namespace redlock::admin {

void add_coverage(const core::NodeGroup& group, const std::vector<Answer>& answers, Diagnosis& diagnosis) {
  using core::Node;
  using core::NodeSet;
  using core::Settings;
  const auto checked = [&](std::string_view what, NodeSet nodes) {
    if (!nodes.empty()) {
      diagnosis.checked.push_back(fmt::format("{}, on {} of {} nodes", what, nodes.size(), answers.size()));
    }
  };
  const auto unchecked = [&](std::string_view what, NodeSet nodes) {
    std::vector<std::string_view> names;
    for (const Node node : nodes) {
      names.emplace_back(group.config().nodes[node]);
    }
    if (!names.empty()) {
      diagnosis.unchecked.push_back(fmt::format("{} ({})", what, fmt::join(names, ", ")));
    }
  };

  const NodeSet answered = group.all().where([&](Node node) { return answers[node].as<Settings>() != nullptr; });
  const auto where = [&](auto condition) {
    return answered.where([&](Node node) { return std::invoke(condition, *answers[node].as<Settings>()); });
  };
  const bool has_guard = group.config().restart_guard;
  const NodeSet with_info = where(&Settings::has_info);
  const NodeSet fsync_unknown =
      where([&](const Settings& each) { return !has_guard && each.append_only_log == Settings::Log::fsync_unknown; });
  const NodeSet with_replicas = answered.where([&](Node node) {
    const core::ServerInfo* const info = group.roster().info(node);
    return info != nullptr && info->replicas > 0;
  });

  checked("rights, writes, latency, clocks, fences and other clients' settings", answered);
  checked("versions, roles, replicas, duplicates and eviction", with_info);
  checked(has_guard ? "the restart guard" : "an fsync for every write", with_info - fsync_unknown);

  unchecked("the settings of nodes that did not take the checks", group.all() - answered);
  unchecked("versions, roles, duplicates, eviction and persistence, without INFO", answered - with_info);
  unchecked("an fsync for every write, without CONFIG GET", fsync_unknown);
  unchecked("that no Sentinel or managed service can fail over to a replica", with_replicas);
  unchecked("that the ACL covers your lock names, since it covers only some",
            answered - where(&Settings::allows_any_name));
  unchecked("the right to SUBSCRIBE, which takes Redis 7 and +eval to ask about",
            answered - where(&Settings::notices_are_certain));
}

}  // namespace redlock::admin
