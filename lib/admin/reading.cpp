#include "admin/reading.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>

#include "admin/report.hpp"

namespace redlock::admin {
namespace {

Leader as_leader(const Holder& holder) {
  const Holder::Owner owner = holder.owner.value_or(Holder::Owner{});
  return {.token = holder.token, .host = owner.host, .pid = owner.pid, .payload = holder.payload};
}

}  // namespace

Reading::Reading(std::string name, const std::vector<Answer>& answers, core::Quorum quorum) {
  std::vector<NodeView> views;
  std::size_t silent = 0;
  for (const Answer& answer : answers) {
    // The answer of a node that does not vote is ignored. A guarded one, for example, may have forgotten the holder.
    const bool votes = answer.status.state == NodeState::voting;
    const NodeView& view = views.emplace_back(
        votes ? view_of(answer) : NodeView{.status = answer.status, .problem = answer.status.reason});
    silent += votes && view.problem.empty() ? 0U : 1U;
  }
  report = report_on(std::move(name), views, quorum);
  report.nodes = std::move(views);
  std::ranges::copy_if(report.holders, std::back_inserter(in_doubt), [&](const Holder& holder) {
    return !quorum.is_met_by(holder.nodes) && quorum.is_met_by(holder.nodes + silent);
  });
  is_final = !quorum.is_ruled_out_by(silent) && in_doubt.empty();
  std::erase_if(report.holders, [quorum](const Holder& holder) { return !quorum.is_met_by(holder.nodes); });
}

std::optional<Leader> leader_in(const LockReport& report) {
  return report.holders.empty() ? std::nullopt : std::optional(as_leader(report.holders.front()));
}

Owners owners_in(const LockReport& report, int count) {
  Owners owners(static_cast<std::size_t>(count));
  for (const Holder& holder : report.holders) {
    if (holder.kind == LockKind::permit && holder.permit >= 0 && holder.permit < count) {
      owners[static_cast<std::size_t>(holder.permit)] = as_leader(holder);
    }
  }
  return owners;
}

}  // namespace redlock::admin
